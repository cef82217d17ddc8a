# A best set of mutually compatible GAMs.

string object
uint32[] gams     # Positions in Configurations.gams.
float32 score     # The paper's configuration score.
float32 evidence  # The GAMs' weights, with each place in the frame counted once.
int32 instance    # The detection that it became, or -1.
