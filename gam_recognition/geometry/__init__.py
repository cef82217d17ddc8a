"""Cameras, transforms, planes and depth. It knows no model."""
