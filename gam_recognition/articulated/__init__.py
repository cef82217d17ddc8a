"""Recognition by shape: rigid parts, their relations and their joints."""
