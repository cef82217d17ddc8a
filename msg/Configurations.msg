# The reasoning behind the detections of one frame.

std_msgs/Header header
Gam[] gams
Configuration[] configurations
