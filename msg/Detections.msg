# Everything found in one frame, best first.

std_msgs/Header header  # The image's.
string[] searched       # The objects that were looked for in this frame.
Detection[] detections
Stats stats
