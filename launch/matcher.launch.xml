<!-- One more view_matcher, on any host. It fetches its share of the models from model_builder. -->
<launch>
  <arg name="share" description="Which share of the objects it takes, from 0"/>
  <arg name="shares" description="How many matchers there are; set it on all of them"/>
  <arg name="image" default="image" description="Camera topic"/>
  <arg name="transport" default="auto" description="Use compressed over a slow link"/>
  <arg name="namespace" default="/" description="The camera's"/>

  <node pkg="gam_recognition" exec="view_matcher" name="view_matcher_$(var share)" namespace="$(var namespace)" respawn="true" respawn_delay="1.0" output="screen">
    <remap from="image" to="$(var image)"/>
    <param name="share" value="$(var share)"/>
    <param name="shares" value="$(var shares)"/>
    <param name="transport" value="$(var transport)"/>
  </node>
</launch>
