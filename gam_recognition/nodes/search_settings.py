"""The parameters that view_matcher and gam_scorer share, since both search for outlines."""

from typing import Any

from gam_recognition.geometry.units import check_range
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.pipeline.options import Options

SEARCH_SETTINGS = ("threads", "max_size", "near", "far")


def search_options(node: ManagedNode, **more: Any) -> Options:
    threads, max_size, near, far = map(node.setting, SEARCH_SETTINGS)
    return Options(max_size=max_size, threads=threads, working_range=(near, far), **more)


def check_search_setting(node: ManagedNode, name: str, value: Any) -> None:
    if name == "near" and node.has_parameter("far"):
        check_range((value, node.setting("far")))
    if name == "far":
        check_range((node.setting("near"), value))
