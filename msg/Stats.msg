# Milliseconds and counts of the stages that a frame went through.

string[] stages
float32[] ms
string[] counters
uint32[] counts
