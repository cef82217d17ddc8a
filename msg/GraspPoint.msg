string name
bool visible

bool has_pixel
float32[2] pixel

bool has_pose
geometry_msgs/Pose pose  # Its z is the outward surface normal.
