"""Where the object is in each photo, from whatever is known."""
