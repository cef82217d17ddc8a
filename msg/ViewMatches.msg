# What one view_matcher found in one frame.

std_msgs/Header header  # The image's.
string matcher          # Tells several matchers apart.
uint32[2] image_size
uint32[2] working_size
bool tracked            # Whether this frame continues the last.
string[] searched       # The objects that this matcher looks for.
ObjectMatches[] objects # Those that have matches.
ObjectOutlines[] outlines # Those whose turn it was to be searched by outline.
Stats stats
