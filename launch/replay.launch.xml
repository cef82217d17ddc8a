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
    <executable cmd="$(find-pkg-prefix gam_recognition)/lib/gam_recognition/with_transport ros2 bag play '$(var bag)' --clock 100 --delay 5" output="screen"/>
  </group>

  <!-- It starts the nodes itself, so the launch ends with it. -->
  <node if="$(var lossless)" pkg="gam_recognition" exec="gamrec" args="replay '$(var bag)' --topic $(var image) --models '$(var models)'" output="screen"/>
</launch>
