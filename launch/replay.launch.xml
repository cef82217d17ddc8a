<!-- A bag through the live nodes, in simulated time. -->
<launch>
  <arg name="bag" description="The bag to play"/>
  <arg name="models" default="models" description="Folder of model files"/>
  <arg name="image" description="The camera topic in the bag"/>
  <arg name="lossless" default="false" description="Wait for each frame's result, and end after the last"/>

  <group unless="$(var lossless)">
    <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
      <arg name="use_sim_time" value="true"/>
    </include>
    <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE" value="$(env FASTRTPS_DEFAULT_PROFILES_FILE '$(find-pkg-share gam_recognition)/config/fastdds.xml')"/>
    <executable cmd="ros2 bag play $(var bag) --clock 100 --delay 5" output="screen"/>
  </group>

  <group if="$(var lossless)">
    <node pkg="gam_recognition" exec="gamrec" args="replay $(var bag) --topic $(var image)" output="screen" on_exit="shutdown"/>
    <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
      <arg name="use_sim_time" value="true"/>
      <arg name="image" value="image"/>
    </include>
  </group>
</launch>
