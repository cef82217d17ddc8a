"""The ROS 2 nodes: messages in, library calls, messages out. Only this package imports rclpy."""
