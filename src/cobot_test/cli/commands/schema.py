"""``cobot-test schema``."""

import sys

from cobot_test.cli import output

QUESTION = "Set up"


def schema() -> None:
    """Print the JSON Schema of campaign files, for an editor or a linter."""
    with output.working():
        from cobot_test.workflows.schema import schema_text

        text = schema_text()
    sys.stdout.buffer.write(text.encode())
