"""A thousand printed objects; it needs 8 GB of memory"""

from bench_library import libraries
from photo_sets import PhotoSets


def run(data: PhotoSets) -> None:
    libraries(data, 1000, 2, most=3)
