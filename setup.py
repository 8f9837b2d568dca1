"""Puts the top-level ``scenarios`` folder into the wheel; the rest is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

setup(
    packages=[*find_namespace_packages("src", exclude=["*.__pycache__"]), "cobot_test.scenarios"],
    package_dir={"": "src", "cobot_test.scenarios": "scenarios"},
)
