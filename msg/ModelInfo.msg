string name
string version  # Changes with the content.
string kind     # "appearance" or "parts"
uint32 views    # Or the images of a parts model.
bool metric     # Whether it gives 6-DoF poses.
