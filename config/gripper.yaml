# A parallel gripper, in metres. All but `kind` and `opening` are the defaults.
kind: parallel
opening: 0.085          # The widest gap between the fingers.
finger_length: 0.05     # From the tips to the palm.
finger_width: 0.02
finger_thickness: 0.01
palm_width: 0           # Along the closing direction; at least that of the open fingers.
palm_thickness: 0.06
play: 0.012             # The gap that each finger leaves to the object on the way in,
least_play: 0.006       # and in clutter. Set both to the opening if the fingers always open fully.
approach: 0.1           # From the pre-grasp pose to the grasp.
accuracy: 0.002         # The standard deviation of the robot and its hand-eye calibration.
