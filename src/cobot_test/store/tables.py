"""``results.csv`` and ``summary.json``."""

import csv
import io
import json
from itertools import chain

from cobot_test.formats.csv_escaping import to_cell
from cobot_test.formats.files import replace_file
from cobot_test.store.results import Results


def write_tables(results: Results) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows(map(to_cell, record) for record in chain([results.columns], results.records()))
    replace_file(results.folder / "results.csv", text.getvalue())
    replace_file(results.folder / "summary.json", json.dumps(results.summary, indent=2) + "\n")
