<!-- The quadruped of Clune, Stanley, Pennock and Ofria (2011). x points forward, y left and z up. -->
<mujoco model="quadruped">
  <option timestep="0.01" gravity="0 0 -9.8">
    <flag island="disable" sensor="disable"/>
  </option>
  <default>
    <!-- A motor drives its joint at kp / kv = 2 rad/s for each radian of error, after a lag of armature / kv = 20 ms.
         The rotor is heavy enough to ignore its load, as the published motors did. -->
    <position kp="1000" kv="500"/>
    <geom contype="0" conaffinity="0"/>
    <default class="leg">
      <joint armature="10"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.075" mass="0.5"/>
    </default>
    <!-- The softness is fixed, so that a shorter time step solves the same physics. -->
    <pair friction="1 1" solref="0.04 1"/>
  </default>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.94 0.94 0.92" rgb2="0.8 0.8 0.78"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="4 4"/>
  </asset>
  <worldbody>
    <light pos="0 0 3" dir="0.3 0.3 -1" directional="true" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" material="tiles"/>
    <body name="torso" pos="0 0 0.2">
      <freejoint/>
      <geom name="torso" type="box" size="0.25 0.15 0.025" mass="10"/>
      <body name="front_left_hip" childclass="leg" pos="0.24 0.15 0">
        <joint name="front_left_hip" axis="0 1 0" range="-90 90"/>
        <geom fromto="0 0 0 0 0.075 0" mass="0.005"/>
        <body name="front_left_thigh" pos="0 0.075 0">
          <joint name="front_left_splay" axis="1 0 0"/>
          <geom name="front_left_thigh"/>
          <body name="front_left_shin" pos="0 0 -0.075">
            <joint name="front_left_knee" axis="0 1 0"/>
            <geom name="front_left_shin"/>
          </body>
        </body>
      </body>
      <body name="back_left_hip" childclass="leg" pos="-0.24 0.15 0">
        <joint name="back_left_hip" axis="0 1 0" range="-90 90"/>
        <geom fromto="0 0 0 0 0.075 0" mass="0.005"/>
        <body name="back_left_thigh" pos="0 0.075 0">
          <joint name="back_left_splay" axis="1 0 0"/>
          <geom name="back_left_thigh"/>
          <body name="back_left_shin" pos="0 0 -0.075">
            <joint name="back_left_knee" axis="0 1 0"/>
            <geom name="back_left_shin"/>
          </body>
        </body>
      </body>
      <body name="back_right_hip" childclass="leg" pos="-0.24 -0.15 0">
        <joint name="back_right_hip" axis="0 1 0" range="-90 90"/>
        <geom fromto="0 0 0 0 -0.075 0" mass="0.005"/>
        <body name="back_right_thigh" pos="0 -0.075 0">
          <joint name="back_right_splay" axis="1 0 0"/>
          <geom name="back_right_thigh"/>
          <body name="back_right_shin" pos="0 0 -0.075">
            <joint name="back_right_knee" axis="0 1 0"/>
            <geom name="back_right_shin"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" childclass="leg" pos="0.24 -0.15 0">
        <joint name="front_right_hip" axis="0 1 0" range="-90 90"/>
        <geom fromto="0 0 0 0 -0.075 0" mass="0.005"/>
        <body name="front_right_thigh" pos="0 -0.075 0">
          <joint name="front_right_splay" axis="1 0 0"/>
          <geom name="front_right_thigh"/>
          <body name="front_right_shin" pos="0 0 -0.075">
            <joint name="front_right_knee" axis="0 1 0"/>
            <geom name="front_right_shin"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <!-- Nothing else needs to collide: legs cannot reach each other, and any other part on the floor ends the episode. -->
  <contact>
    <pair geom1="floor" geom2="front_left_shin"/>
    <pair geom1="torso" geom2="front_left_shin"/>
    <pair geom1="floor" geom2="back_left_shin"/>
    <pair geom1="torso" geom2="back_left_shin"/>
    <pair geom1="floor" geom2="back_right_shin"/>
    <pair geom1="torso" geom2="back_right_shin"/>
    <pair geom1="floor" geom2="front_right_shin"/>
    <pair geom1="torso" geom2="front_right_shin"/>
  </contact>
  <actuator>
    <position joint="front_left_hip"/>
    <position joint="front_left_splay"/>
    <position joint="front_left_knee"/>
    <position joint="back_left_hip"/>
    <position joint="back_left_splay"/>
    <position joint="back_left_knee"/>
    <position joint="back_right_hip"/>
    <position joint="back_right_splay"/>
    <position joint="back_right_knee"/>
    <position joint="front_right_hip"/>
    <position joint="front_right_splay"/>
    <position joint="front_right_knee"/>
  </actuator>
</mujoco>
