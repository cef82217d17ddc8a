# The region matches of one object in one frame.

string name
string version  # Of the model that was matched; a scorer with another version ignores these.

# 12 numbers a match:
#   0     the model view
#   1, 2  the region's centre in that view
#   3, 4  its centre in the frame, in pixels of the working size
#   5..8  the linear map from the view to the frame, row by row
#   9     half the region's side, in view pixels
#   10    its weight as evidence: up to 1, 0 if plain, negative in the wrong colour
#   11    the similarity of the two regions, 0 to 1
float32[] matches
