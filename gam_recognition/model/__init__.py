"""What is taught, what is seen and what is found."""
