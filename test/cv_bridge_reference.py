"""Run by the Python that has cv_bridge: decodes pickled messages from standard input."""

import pickle
import sys
from types import SimpleNamespace

from cv_bridge import CvBridge

images = [
    CvBridge().imgmsg_to_cv2(SimpleNamespace(**fields), wanted)
    for fields, wanted in pickle.load(sys.stdin.buffer)
]
pickle.dump([image.tolist() for image in images], sys.stdout.buffer)
