# x and y in turn, in image pixels.
int32[] points
