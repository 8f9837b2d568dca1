"""Puts two top-level folders into the wheel; all else is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

DATA = {"cobot_test.scenarios": "scenarios", "cobot_test.interfaces": "msg"}

setup(
    packages=[*find_namespace_packages("src", exclude=["*.__pycache__"]), *DATA],
    package_dir={"": "src", **DATA},
)
