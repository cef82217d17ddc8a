"""Images, videos and model files."""
