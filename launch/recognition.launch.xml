<!-- The four nodes, for one camera. -->
<launch>
  <arg name="models" default="models" description="Folder of model files"/>
  <arg name="image" default="image" description="Camera topic, raw or compressed"/>
  <arg name="camera_info" default="camera_info" description="If it does not lie beside the image topic"/>
  <arg name="depth" default="depth" description="Depth topic, registered to the image"/>
  <arg name="photos" default="" description="Folder that the teach action may read from"/>
  <arg name="namespace" default="/" description="One for each camera"/>
  <arg name="params" default="$(find-pkg-share gam_recognition)/config/parameters.yaml" description="Parameter file"/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock"/>
  <arg name="builder" default="true" description="Start model_builder"/>
  <arg name="rviz" default="false" description="Start RViz"/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <set_remap from="image" to="$(var image)"/>
    <set_remap from="camera_info" to="$(var camera_info)"/>
    <set_remap from="depth" to="$(var depth)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>

    <node pkg="gam_recognition" exec="model_builder" name="model_builder" if="$(var builder)" respawn="true" respawn_delay="1.0" output="screen">
      <param from="$(var params)"/>
      <param name="models" value="$(var models)" type="str"/>
      <param name="photos" value="$(var photos)" type="str"/>
    </node>
    <node pkg="gam_recognition" exec="view_matcher" name="view_matcher" respawn="true" respawn_delay="1.0" output="screen">
      <param from="$(var params)"/>
      <param name="models" value="$(var models)" type="str"/>
    </node>
    <node pkg="gam_recognition" exec="gam_scorer" name="gam_scorer" respawn="true" respawn_delay="1.0" output="screen">
      <param from="$(var params)"/>
      <param name="models" value="$(var models)" type="str"/>
    </node>
    <node pkg="gam_recognition" exec="part_tracker" name="part_tracker" respawn="true" respawn_delay="1.0" output="screen">
      <param from="$(var params)"/>
      <param name="models" value="$(var models)" type="str"/>
    </node>
    <node pkg="rviz2" exec="rviz2" if="$(var rviz)" args="-d $(find-pkg-share gam_recognition)/config/recognition.rviz"/>
  </group>
</launch>
