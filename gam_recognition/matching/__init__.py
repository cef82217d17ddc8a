"""The first stage: from a frame to matches with the models' views."""
