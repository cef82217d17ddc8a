<!-- Two cameras, in two namespaces, with one folder of models. For a third, copy a group. -->
<launch>
  <arg name="models" default="models" description="Folder of model files"/>
  <arg name="left_image" default="/left/image_raw" description="The first camera's topic"/>
  <arg name="right_image" default="/right/image_raw" description="The second camera's topic"/>

  <group>
    <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
      <arg name="namespace" value="left"/>
      <arg name="image" value="$(var left_image)"/>
    </include>
  </group>
  <group>
    <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
      <arg name="namespace" value="right"/>
      <arg name="image" value="$(var right_image)"/>
      <arg name="builder" value="false"/>
    </include>
  </group>
</launch>
