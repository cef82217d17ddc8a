"""Recognition by appearance: teaching, view matching, scoring and tracking."""
