string name
string type       # "revolute" or "prismatic"
string parent
string child
float64 position  # Anticlockwise radians; or pixels of the model image, or with an axis metres. 0 as taught.
bool found        # Whether both of its parts were seen.

bool has_metres   # For a prismatic joint whose parts have frames.
float64 metres

bool has_sigma
float64 sigma     # The standard deviation of the position.

bool has_axis     # If not, only the image plane is known.
geometry_msgs/Point axis_point
geometry_msgs/Vector3 axis_direction

bool has_reading
float64 reading   # The position on the scale that the joint was given.
string unit
