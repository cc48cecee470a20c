<!-- An insect's six legs. On both sides a positive angle swings a leg forward, lifts it, or turns its foot outward. -->
<mujoco model="hexapod">
  <option timestep="0.0025" gravity="0 0 -9.8" cone="elliptic">
    <flag island="disable" sensor="disable"/>
  </option>
  <default>
    <geom contype="0" conaffinity="0"/>
    <default class="leg">
      <!-- A servo stalls at 6 N·m, and with no load it turns at 8 rad/s. An action of 1 is half a radian. -->
      <position kp="12.5" forcerange="-6 6" ctrlrange="-0.5 0.5"/>
      <joint damping="0.75" solreflimit="0.008 1"/>
      <geom type="capsule" size="0.015"/>
      <!-- Within these stops no limb can reach the torso or another leg. -->
      <default class="hip"><joint range="-32 32"/></default>
      <default class="lift"><joint range="-40 50"/></default>
      <default class="knee"><joint range="-40 40"/></default>
    </default>
    <pair friction="0.8 0.8" solref="0.008 1" solimp="0.95 0.99 0.001"/>
  </default>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.94 0.94 0.92" rgb2="0.8 0.8 0.78"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="4 4"/>
  </asset>
  <worldbody>
    <light pos="0 0 3" dir="0.3 0.3 -1" directional="true" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" material="tiles"/>
    <body name="torso" pos="0 0 0.15">
      <freejoint/>
      <geom name="torso" type="box" size="0.29 0.085 0.025" mass="4"/>
      <body name="front_left_coxa" childclass="leg" pos="0.27 0.1 0">
        <joint name="front_left_hip" class="hip" axis="0 0 -1"/>
        <inertial pos="0 0.02 0" mass="0.1" diaginertia="0.002 0.002 0.002"/>
        <geom fromto="0 0 0 0 0.04 0"/>
        <body name="front_left_femur" pos="0 0.04 0">
          <joint name="front_left_lift" class="lift" axis="1 0 0"/>
          <inertial pos="0 0.04 0" mass="0.15" diaginertia="0.002 0.002 0.002"/>
          <geom fromto="0 0 0 0 0.08 0"/>
          <body name="front_left_tibia" pos="0 0.08 0">
            <joint name="front_left_knee" class="knee" axis="1 0 0"/>
            <inertial pos="0 0 -0.05" mass="0.1" diaginertia="0.002 0.002 0.002"/>
            <geom name="front_left_tibia" fromto="0 0 0 0 0 -0.12"/>
          </body>
        </body>
      </body>
      <body name="middle_left_coxa" childclass="leg" pos="0 0.1 0">
        <joint name="middle_left_hip" class="hip" axis="0 0 -1"/>
        <inertial pos="0 0.02 0" mass="0.1" diaginertia="0.002 0.002 0.002"/>
        <geom fromto="0 0 0 0 0.04 0"/>
        <body name="middle_left_femur" pos="0 0.04 0">
          <joint name="middle_left_lift" class="lift" axis="1 0 0"/>
          <inertial pos="0 0.04 0" mass="0.15" diaginertia="0.002 0.002 0.002"/>
          <geom fromto="0 0 0 0 0.08 0"/>
          <body name="middle_left_tibia" pos="0 0.08 0">
            <joint name="middle_left_knee" class="knee" axis="1 0 0"/>
            <inertial pos="0 0 -0.05" mass="0.1" diaginertia="0.002 0.002 0.002"/>
            <geom name="middle_left_tibia" fromto="0 0 0 0 0 -0.12"/>
          </body>
        </body>
      </body>
      <body name="back_left_coxa" childclass="leg" pos="-0.27 0.1 0">
        <joint name="back_left_hip" class="hip" axis="0 0 -1"/>
        <inertial pos="0 0.02 0" mass="0.1" diaginertia="0.002 0.002 0.002"/>
        <geom fromto="0 0 0 0 0.04 0"/>
        <body name="back_left_femur" pos="0 0.04 0">
          <joint name="back_left_lift" class="lift" axis="1 0 0"/>
          <inertial pos="0 0.04 0" mass="0.15" diaginertia="0.002 0.002 0.002"/>
          <geom fromto="0 0 0 0 0.08 0"/>
          <body name="back_left_tibia" pos="0 0.08 0">
            <joint name="back_left_knee" class="knee" axis="1 0 0"/>
            <inertial pos="0 0 -0.05" mass="0.1" diaginertia="0.002 0.002 0.002"/>
            <geom name="back_left_tibia" fromto="0 0 0 0 0 -0.12"/>
          </body>
        </body>
      </body>
      <body name="back_right_coxa" childclass="leg" pos="-0.27 -0.1 0">
        <joint name="back_right_hip" class="hip" axis="0 0 1"/>
        <inertial pos="0 -0.02 0" mass="0.1" diaginertia="0.002 0.002 0.002"/>
        <geom fromto="0 0 0 0 -0.04 0"/>
        <body name="back_right_femur" pos="0 -0.04 0">
          <joint name="back_right_lift" class="lift" axis="-1 0 0"/>
          <inertial pos="0 -0.04 0" mass="0.15" diaginertia="0.002 0.002 0.002"/>
          <geom fromto="0 0 0 0 -0.08 0"/>
          <body name="back_right_tibia" pos="0 -0.08 0">
            <joint name="back_right_knee" class="knee" axis="-1 0 0"/>
            <inertial pos="0 0 -0.05" mass="0.1" diaginertia="0.002 0.002 0.002"/>
            <geom name="back_right_tibia" fromto="0 0 0 0 0 -0.12"/>
          </body>
        </body>
      </body>
      <body name="middle_right_coxa" childclass="leg" pos="0 -0.1 0">
        <joint name="middle_right_hip" class="hip" axis="0 0 1"/>
        <inertial pos="0 -0.02 0" mass="0.1" diaginertia="0.002 0.002 0.002"/>
        <geom fromto="0 0 0 0 -0.04 0"/>
        <body name="middle_right_femur" pos="0 -0.04 0">
          <joint name="middle_right_lift" class="lift" axis="-1 0 0"/>
          <inertial pos="0 -0.04 0" mass="0.15" diaginertia="0.002 0.002 0.002"/>
          <geom fromto="0 0 0 0 -0.08 0"/>
          <body name="middle_right_tibia" pos="0 -0.08 0">
            <joint name="middle_right_knee" class="knee" axis="-1 0 0"/>
            <inertial pos="0 0 -0.05" mass="0.1" diaginertia="0.002 0.002 0.002"/>
            <geom name="middle_right_tibia" fromto="0 0 0 0 0 -0.12"/>
          </body>
        </body>
      </body>
      <body name="front_right_coxa" childclass="leg" pos="0.27 -0.1 0">
        <joint name="front_right_hip" class="hip" axis="0 0 1"/>
        <inertial pos="0 -0.02 0" mass="0.1" diaginertia="0.002 0.002 0.002"/>
        <geom fromto="0 0 0 0 -0.04 0"/>
        <body name="front_right_femur" pos="0 -0.04 0">
          <joint name="front_right_lift" class="lift" axis="-1 0 0"/>
          <inertial pos="0 -0.04 0" mass="0.15" diaginertia="0.002 0.002 0.002"/>
          <geom fromto="0 0 0 0 -0.08 0"/>
          <body name="front_right_tibia" pos="0 -0.08 0">
            <joint name="front_right_knee" class="knee" axis="-1 0 0"/>
            <inertial pos="0 0 -0.05" mass="0.1" diaginertia="0.002 0.002 0.002"/>
            <geom name="front_right_tibia" fromto="0 0 0 0 0 -0.12"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <!-- Any other part on the floor ends the episode. -->
  <contact>
    <pair geom1="floor" geom2="front_left_tibia"/>
    <pair geom1="floor" geom2="middle_left_tibia"/>
    <pair geom1="floor" geom2="back_left_tibia"/>
    <pair geom1="floor" geom2="back_right_tibia"/>
    <pair geom1="floor" geom2="middle_right_tibia"/>
    <pair geom1="floor" geom2="front_right_tibia"/>
  </contact>
  <actuator>
    <position joint="front_left_hip" class="leg"/>
    <position joint="front_left_lift" class="leg"/>
    <position joint="front_left_knee" class="leg"/>
    <position joint="middle_left_hip" class="leg"/>
    <position joint="middle_left_lift" class="leg"/>
    <position joint="middle_left_knee" class="leg"/>
    <position joint="back_left_hip" class="leg"/>
    <position joint="back_left_lift" class="leg"/>
    <position joint="back_left_knee" class="leg"/>
    <position joint="back_right_hip" class="leg"/>
    <position joint="back_right_lift" class="leg"/>
    <position joint="back_right_knee" class="leg"/>
    <position joint="middle_right_hip" class="leg"/>
    <position joint="middle_right_lift" class="leg"/>
    <position joint="middle_right_knee" class="leg"/>
    <position joint="front_right_hip" class="leg"/>
    <position joint="front_right_lift" class="leg"/>
    <position joint="front_right_knee" class="leg"/>
  </actuator>
</mujoco>
