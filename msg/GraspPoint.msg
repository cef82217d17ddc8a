string name
bool visible

bool has_pixel
float32[2] pixel

bool has_pose
geometry_msgs/Pose pose  # In the optical frame; z is the outward surface normal.
