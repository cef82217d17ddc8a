"""The page in the browser. It holds no algorithm."""
