<!-- A webcam. Needs the usb_cam package. -->
<launch>
  <arg name="models" default="models" description="Folder of model files"/>
  <arg name="device" default="/dev/video0" description="The camera"/>
  <arg name="camera_info_url" default="" description="file:// URL of its calibration, for poses"/>

  <node pkg="usb_cam" exec="usb_cam_node_exe" namespace="camera" respawn="true" respawn_delay="1.0" launch-prefix="$(find-pkg-prefix gam_recognition)/lib/gam_recognition/with_transport">
    <param name="video_device" value="$(var device)"/>
    <param name="camera_info_url" value="$(var camera_info_url)" type="str"/>
    <param name="frame_id" value="camera"/>
  </node>
  <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
    <arg name="image" value="/camera/image_raw"/>
  </include>
</launch>
