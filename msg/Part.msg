# A rigid part of a shape model.

string name
bool found     # If not, its pose is predicted from the other parts.
float32 score
float64 x      # Its reference point, in image pixels.
float64 y
float64 angle  # Anticlockwise radians; 0 in the model image.
float64[9] covariance  # Of x, y and angle; zero if it was not found.

bool has_pose  # Where there is depth or a work plane.
geometry_msgs/Pose pose
