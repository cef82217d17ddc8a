"""Cameras, 3D models, poses and grasp points."""
