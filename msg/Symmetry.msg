# A turn that leaves an object as it is, in the object's frame.

geometry_msgs/Vector3 axis
geometry_msgs/Point point
uint8 order  # The equal positions in a full turn; 0 if all are equal.
