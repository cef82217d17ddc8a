# A group of aggregated matches: a piece of smooth surface, seen in one model view.

string object
uint32 view
float32 size       # The summed weights of its matches.
float32[] matches  # As in ObjectMatches.
