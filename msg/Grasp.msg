# Where to put the gripper. The origin lies between the ends of the fingertips, or in the middle of
# the cup's lip. z is the approach and y the closing direction.

string kind                   # "parallel" or "suction"
geometry_msgs/Pose pose
geometry_msgs/Pose pre_grasp  # The straight way from here to `pose` is free.
float64 width                 # Of the object between the fingers, or of the cup.
float64 opening               # Open the fingers this far for the approach; 0 for a cup.
float32 score                 # 0 to 1.
