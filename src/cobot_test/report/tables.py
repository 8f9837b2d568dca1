"""``results.csv`` and ``summary.json``."""

import csv
import io
import json

from cobot_test.campaign.results import Results
from cobot_test.core.cells import to_cell
from cobot_test.core.files import replace_file


def write_tables(results: Results) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows(map(to_cell, record) for record in [results.columns, *results.records()])
    replace_file(results.folder / "results.csv", text.getvalue())
    replace_file(results.folder / "summary.json", json.dumps(results.summary, indent=2) + "\n")
