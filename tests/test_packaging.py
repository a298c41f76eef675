"""A compiled dependency is asked for only where it has a wheel."""

import tomllib

import pytest
from packaging.requirements import Requirement

from .helpers import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
MARKERS = {each.name: each.marker for each in map(Requirement, PROJECT["dependencies"])}
LINUX = "#1 SMP PREEMPT_DYNAMIC Debian 6.1.22-1"


def macos(version):
    return f"Darwin Kernel Version {version + 9}.6.0: Mon Apr 22 20:49:37 PDT 2024; root:xnu-8796.141.3~1/RELEASE"


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "pythons"),
    [
        ("linux", "x86_64", LINUX, "3.11 3.12 3.13 3.14"),
        ("linux", "aarch64", LINUX, "3.11 3.12 3.13 3.14"),
        ("win32", "AMD64", "10.0.22631", "3.11 3.12 3.13 3.14"),
        ("darwin", "arm64", macos(14), "3.11 3.12 3.13 3.14"),
        ("darwin", "arm64", macos(13), "3.11 3.12 3.13"),
        ("darwin", "x86_64", macos(14), "3.11 3.12 3.13"),
        ("darwin", "arm64", macos(12), ""),
        ("darwin", "x86_64", macos(11), ""),
    ],
)
def test_onnxruntime_is_asked_for_where_it_has_a_wheel(system, machine, kernel, pythons):
    platform = {"sys_platform": system, "platform_machine": machine, "platform_version": kernel}
    every = ["3.11", "3.12", "3.13", "3.14", "3.15"]
    asked = [python for python in every if MARKERS["onnxruntime"].evaluate(platform | {"python_version": python})]
    assert asked == pythons.split()
