"""The hierarchical search for rigid parts."""
