"""Robots that a user might write, which between them use all that the compiled engine simulates."""

from pathlib import Path

import gymnasium

ANT = Path(gymnasium.__file__).parent / "envs/mujoco/assets/ant.xml"


def _leg(name, place, turn):
    return f"""
      <body pos="{place}" euler="0 0 {turn}">
        <joint name="{name}_yaw" axis="0 0.2 1" pos="-0.01 0 0" range="-25 25" stiffness="2" springref="5"/>
        <joint name="{name}_pitch" axis="0 1 0" ref="10" range="-20 40" armature="0.002"/>
        <geom type="capsule" size="0.015" fromto="0 0 0 0.1 0 0"/>
        <body pos="0.1 0 0">
          <geom type="cylinder" size="0.02 0.01"/>
          <body>
            <joint name="{name}_knee" axis="0 1 0" range="-30 30"/>
            <geom name="{name}_shin" type="capsule" size="0.015" fromto="0 0 0 0.03 0 -0.14"/>
          </body>
        </body>
      </body>"""


def _servos(name):
    return f"""
    <position joint="{name}_knee" kp="2" gear="2" kv="0.02"/>
    <position joint="{name}_pitch" kp="8" forcerange="-2 2" ctrlrange="-0.5 0.8"/>
    <motor joint="{name}_yaw" gear="2" ctrlrange="-1 1"/>"""


TRIPOD = f"""<mujoco>
  <default><joint damping="0.2"/><geom conaffinity="0"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1" pos="0 0 -0.5" conaffinity="1" friction="0.7"/>
    <body pos="1 2 -0.33">
      <freejoint/>
      <geom type="ellipsoid" size="0.12 0.1 0.03" pos="0.01 0 0"/>
      <body pos="0 0 0.05"><geom size="0.03"/></body>
      {_leg("nose", "0.1 0 0", 0)}
      <body pos="-0.05 0 0">
        <joint name="spine" axis="1 0 0" range="-10 10" stiffness="5"/>
        <geom type="box" size="0.03 0.08 0.01"/>
        {_leg("port", "0 0.08 0", 120)}{_leg("starboard", "0 -0.08 0", -120)}
      </body>
    </body>
  </worldbody>
  <actuator>{"".join(map(_servos, ("port", "nose", "starboard")))}</actuator>
</mujoco>"""
"""MuJoCo's default contacts, a spine with no motor, welded bodies, two hinges on a body, gears, and torque motors."""


def _stilt(side):
    return f"""
      <body pos="0 {side * 0.1} 0">
        <joint name="hip{side}"/>
        <geom size="0.01" type="capsule" fromto="0 0 0 0 0 -0.15"/>
        <body pos="0 0 -0.15">
          <joint name="ankle{side}"/>
          <geom type="box" size="0.12 0.04 0.01" pos="0 0 -0.02"/>
        </body>
      </body>"""


BIPED = f"""<mujoco>
  <option cone="elliptic" impratio="3" integrator="implicitfast"/>
  <default>
    <joint axis="0 1 0" range="-20 20" damping="0.5"/>
    <geom conaffinity="0" margin="0.001"/>
    <position kp="20" kv="0.5"/>
  </default>
  <worldbody>
    <body pos="0 0 0.2">
      <freejoint/>
      <geom type="box" size="0.05 0.1 0.02"/>
      {_stilt(1)}{_stilt(-1)}
    </body>
  </worldbody>
  <actuator>
    <position joint="hip1"/><position joint="ankle1"/><position joint="hip-1"/><position joint="ankle-1"/>
  </actuator>
</mujoco>"""
"""Boxes for feet, and no floor of its own."""
