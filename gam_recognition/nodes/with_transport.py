"""`with_transport COMMAND...` runs a camera driver or a bag player under our transport profile."""

import os
import sys

from gam_recognition.nodes.runner import use_transport_profile


def main() -> int:
    use_transport_profile()
    os.execvp(sys.argv[1], sys.argv[1:])
