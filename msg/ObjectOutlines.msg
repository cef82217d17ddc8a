# The best fits of one object's outline in one frame, right or wrong.

string name
string version  # Of the model; a scorer with another version ignores these.

bool with_depth # Whether the search had depth.

# OUTLINE records, as cpp_core/bindings/outlines.cpp defines them. Each has a 3x4 pose, the
# viewpoint, a 6x6 information matrix, points on the visible surface, its area, and the measures of
# cpp_core/outline/measure.hpp. Matcher and scorer must be of one release.
float32[] fits
