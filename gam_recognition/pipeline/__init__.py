"""The stages, joined once for the command line, the library and the nodes."""
