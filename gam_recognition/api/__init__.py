"""What the package exports, where it joins algorithms and files."""
