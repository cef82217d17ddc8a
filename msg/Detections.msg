# Everything found in one frame, best first.

std_msgs/Header header  # The image's, or its stamp and the target_frame.
string[] searched       # The objects that were looked for in this frame.
Detection[] detections
Stats stats
