"""The naming conventions of camera topics."""


def _base(image_topic: str) -> str:
    return image_topic.removesuffix("/compressed")


def info_topic_of(image_topic: str) -> str:
    folder, slash, _ = _base(image_topic).rpartition("/")
    return f"{folder}{slash}camera_info"


def is_rectified(image_topic: str) -> bool:
    return "rect" in _base(image_topic).rpartition("/")[2].replace("rectified", "rect").split("_")
