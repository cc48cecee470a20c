<!-- The body of Clune et al. (2011), with servos that could be built. x points forward, y left and z up. -->
<mujoco model="quadruped-v1">
  <option timestep="0.0025" gravity="0 0 -9.8" cone="elliptic">
    <flag island="disable" sensor="disable"/>
  </option>
  <default>
    <!-- A servo's torque is kp for each radian of error, held to forcerange, less the joint's damping times its speed.
         So it stalls at 12 N·m, and with no load it turns at 8 rad/s. A link's inertia includes its servo's gears. -->
    <position kp="25" forcerange="-12 12" ctrllimited="false"/>
    <geom contype="0" conaffinity="0"/>
    <default class="leg">
      <joint damping="1.5" solreflimit="0.008 1"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.075"/>
      <!-- Within these stops no limb can reach the torso or another leg. An action of 1 is 40°, 15° and 50°. -->
      <default class="hip">
        <joint axis="0 1 0" range="-75 75"/>
        <position ctrlrange="-0.6981317007977318 0.6981317007977318"/>
      </default>
      <default class="splay">
        <joint axis="1 0 0" range="-20 20"/>
        <position ctrlrange="-0.2617993877991494 0.2617993877991494"/>
      </default>
      <default class="knee">
        <joint axis="0 1 0" range="-90 90"/>
        <position ctrlrange="-0.8726646259971648 0.8726646259971648"/>
      </default>
    </default>
    <!-- The softness is fixed, so that a shorter time step solves the same physics. -->
    <pair friction="0.8 0.8" solref="0.008 1" solimp="0.95 0.99 0.001"/>
  </default>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.94 0.94 0.92" rgb2="0.8 0.8 0.78"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="4 4"/>
  </asset>
  <worldbody>
    <light pos="0 0 3" dir="0.3 0.3 -1" directional="true" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" material="tiles"/>
    <body name="torso" pos="0 0 0.175">
      <freejoint/>
      <geom name="torso" type="box" size="0.25 0.15 0.025" mass="10"/>
      <body name="front_left_hip" childclass="leg" pos="0.24 0.15 0">
        <joint name="front_left_hip" class="hip"/>
        <inertial pos="0 0.0375 0" mass="0.005" diaginertia="0.003 0.003 0.003"/>
        <geom fromto="0 0 0 0 0.075 0"/>
        <body name="front_left_thigh" pos="0 0.075 0">
          <joint name="front_left_splay" class="splay"/>
          <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
          <geom name="front_left_thigh"/>
          <body name="front_left_shin" pos="0 0 -0.075">
            <joint name="front_left_knee" class="knee"/>
            <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
            <geom name="front_left_shin"/>
          </body>
        </body>
      </body>
      <body name="back_left_hip" childclass="leg" pos="-0.24 0.15 0">
        <joint name="back_left_hip" class="hip"/>
        <inertial pos="0 0.0375 0" mass="0.005" diaginertia="0.003 0.003 0.003"/>
        <geom fromto="0 0 0 0 0.075 0"/>
        <body name="back_left_thigh" pos="0 0.075 0">
          <joint name="back_left_splay" class="splay"/>
          <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
          <geom name="back_left_thigh"/>
          <body name="back_left_shin" pos="0 0 -0.075">
            <joint name="back_left_knee" class="knee"/>
            <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
            <geom name="back_left_shin"/>
          </body>
        </body>
      </body>
      <body name="back_right_hip" childclass="leg" pos="-0.24 -0.15 0">
        <joint name="back_right_hip" class="hip"/>
        <inertial pos="0 -0.0375 0" mass="0.005" diaginertia="0.003 0.003 0.003"/>
        <geom fromto="0 0 0 0 -0.075 0"/>
        <body name="back_right_thigh" pos="0 -0.075 0">
          <joint name="back_right_splay" class="splay"/>
          <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
          <geom name="back_right_thigh"/>
          <body name="back_right_shin" pos="0 0 -0.075">
            <joint name="back_right_knee" class="knee"/>
            <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
            <geom name="back_right_shin"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" childclass="leg" pos="0.24 -0.15 0">
        <joint name="front_right_hip" class="hip"/>
        <inertial pos="0 -0.0375 0" mass="0.005" diaginertia="0.003 0.003 0.003"/>
        <geom fromto="0 0 0 0 -0.075 0"/>
        <body name="front_right_thigh" pos="0 -0.075 0">
          <joint name="front_right_splay" class="splay"/>
          <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
          <geom name="front_right_thigh"/>
          <body name="front_right_shin" pos="0 0 -0.075">
            <joint name="front_right_knee" class="knee"/>
            <inertial pos="0 0 -0.0375" mass="0.5" diaginertia="0.003 0.003 0.003"/>
            <geom name="front_right_shin"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <!-- Any other part on the floor ends the episode. -->
  <contact>
    <pair geom1="floor" geom2="front_left_shin"/>
    <pair geom1="floor" geom2="back_left_shin"/>
    <pair geom1="floor" geom2="back_right_shin"/>
    <pair geom1="floor" geom2="front_right_shin"/>
  </contact>
  <actuator>
    <position joint="front_left_hip" class="hip"/>
    <position joint="front_left_splay" class="splay"/>
    <position joint="front_left_knee" class="knee"/>
    <position joint="back_left_hip" class="hip"/>
    <position joint="back_left_splay" class="splay"/>
    <position joint="back_left_knee" class="knee"/>
    <position joint="back_right_hip" class="hip"/>
    <position joint="back_right_splay" class="splay"/>
    <position joint="back_right_knee" class="knee"/>
    <position joint="front_right_hip" class="hip"/>
    <position joint="front_right_splay" class="splay"/>
    <position joint="front_right_knee" class="knee"/>
  </actuator>
</mujoco>
