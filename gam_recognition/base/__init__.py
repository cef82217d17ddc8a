"""Errors, names, pixels and threads: what every layer uses."""
