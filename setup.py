"""The pip build: the library and gamrec, without ROS. colcon reads CMakeLists.txt instead."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


class BuildCore(build_ext):
    """Builds the core from the same CMake description that colcon uses."""

    def build_extension(self, ext: Extension) -> None:
        import cmeel
        import pybind11

        folder = Path(self.get_ext_fullpath(ext.name)).resolve().parent
        # pip keeps the build's own packages outside the interpreter's folders.
        wheels = [pybind11.get_cmake_dir(), str(Path(cmeel.__file__).parents[1] / "cmeel.prefix")]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        settings = [
            f"-DPython3_EXECUTABLE={sys.executable}",
            f"-DCMAKE_PREFIX_PATH={';'.join(wheels)}",
            f"-DGAM_CORE_DESTINATION={folder}",
        ]
        for arguments in (
            ["-S", str(ROOT / "cpp_core"), "-B", self.build_temp, "--fresh", *settings],
            ["--build", self.build_temp, "--parallel", jobs],
            ["--install", self.build_temp, "--strip"],
        ):
            subprocess.run(["cmake", *arguments], check=True)


setup(
    version=ElementTree.parse(ROOT / "package.xml").findtext("version"),
    ext_modules=[Extension("gam_recognition._core", [])],
    cmdclass={"build_ext": BuildCore},
)
