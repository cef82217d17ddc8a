"""The addresses that the page calls, a module for each of its parts."""
