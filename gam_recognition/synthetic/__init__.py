"""Rendered scenes with exact masks, depth and poses, for the demo, tests and benchmarks."""
