# One instance of an object. Poses are in the frame of the header, in metres.

string object
uint32 instance   # Stays with the physical object while it is tracked.
string id         # Its name in TF and in MoveIt's planning scene.
float32 score     # 0 to 1.
int32[4] bbox     # x, y, width and height of the visible area.
Polygon[] outline # The visible area. A polygon inside another is a hole.

bool has_pose
geometry_msgs/PoseWithCovariance pose
string no_pose_reason
Symmetry[] symmetry # The pose is one of those that these turns make equal, and is held.

bool has_box      # Around the whole object if it has a pose; else around what depth shows of it.
geometry_msgs/Pose box_pose
geometry_msgs/Vector3 box_size

Grasp[] grasps    # Best first, if gam_scorer has a gripper.
string no_grasp_reason

GraspPoint[] grasp_points
Part[] parts
Joint[] joints
