"""The package's version, readable without installation metadata (colcon writes none)."""

VERSION = "0.1.0"
