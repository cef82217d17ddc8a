string name
string type       # "revolute" or "prismatic"
string parent
string child
float64 position  # Anticlockwise radians, or pixels of the model image; 0 as taught.
bool found        # Whether both of its parts were seen.
