"""The network that the reference system runs unless a campaign names another."""

from pathlib import Path

SHIPPED_MODEL = Path(__file__).with_name("person.tflite")
