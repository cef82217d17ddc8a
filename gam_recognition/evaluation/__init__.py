"""Comparing results with the truth: metrics, and a report of where they fail."""
