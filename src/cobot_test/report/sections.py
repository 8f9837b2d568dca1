"""The report's sections for commands that run after the campaign.

Each such command leaves a JSON file in the result folder. `refresh_report` then puts the sections
into the page as it stands, so that nothing else in it needs to be computed again.
"""

import json
import logging
import os
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from cobot_test.adequacy.percent import show_share
from cobot_test.core.errors import InputError
from cobot_test.execution.running import read_stamped
from cobot_test.formats.files import replace_file
from cobot_test.perception.retraining import record
from cobot_test.report import gate_text, text
from cobot_test.store.folder import can_write, locked
from cobot_test.store.results import Results
from cobot_test.store.summary import relation_problem

TEMPLATES = Path(__file__).with_name("templates")
REPORT = "report.html"
MAX_ROWS = 50
_MALFORMED = (jinja2.UndefinedError, LookupError, TypeError, ValueError, AttributeError)

log = logging.getLogger(__name__)


def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"value": text.show_value, "percent": text.percent, "moment": _moment}
    templates.filters["share"] = show_share
    return templates


def keep_result(results: Results, name: str, content: Mapping[str, Any]) -> None:
    """Writes ``NAME.json`` and its section. A folder that cannot take them fails no command."""
    if not can_write(results.folder):
        return
    try:
        replace_file(results.folder / f"{name}.json", json.dumps(content, indent=2) + "\n")
    except InputError as error:
        log.info("The result is not kept: %s", error)
    refresh_report(results)


def refresh_report(results: Results) -> None:
    """Brings the later sections of the folder's report up to date, if it has a report."""
    path = results.folder / REPORT
    if not (can_write(results.folder) and path.is_file()):
        return
    try:
        with locked(results.folder):
            page = path.read_text(encoding="utf-8")
            for name, part in later_parts(results).items():
                before, opening, rest = page.partition(f"<!--{name}-->")
                if not opening:
                    raise InputError("it is from an earlier release. Run 'cobot-test analyze'.")
                page = before + str(part) + rest.partition(f"<!--/{name}-->")[2]
            replace_file(path, page.encode(errors="backslashreplace"))
    except (InputError, OSError, ValueError) as error:
        log.info("%s is not updated: %s", path, error)


def later_parts(results: Results | None) -> dict[str, Markup]:
    """The `links`, `verdicts` and `sections`, each between the comments that mark its place."""
    parts: dict[str, list[Markup]] = {"links": [], "verdicts": [], "sections": []}
    templates = environment()
    for name, (label, read) in _SECTIONS.items() if results else ():
        try:
            if not (content := read(results)):
                continue
            context = {"it": content, "text": text, "words": gate_text, "most": MAX_ROWS}
            section: Any = templates.get_template(f"{name}.html.j2").make_module(context)
        except (InputError, *_MALFORMED) as error:
            why = error if isinstance(error, InputError) else f"{name}.json is damaged."
            warning = Markup('<p class="warning"><b>Warning.</b> A section is left out: {}</p>')
            parts["verdicts"].append(warning.format(str(why)))
            continue
        parts["links"].append(Markup('<a href="#later-{}">{}</a>').format(name, label))
        parts["verdicts"].append(Markup(getattr(section, "verdict", "")))
        parts["sections"].append(
            Markup('<section id="later-{}">{}</section>').format(name, section)
        )
    marked = Markup("<!--{0}-->{1}<!--/{0}-->")
    return {name: marked.format(name, Markup().join(part)) for name, part in parts.items()}


def _moment(created: str) -> str:
    return f"{datetime.fromisoformat(created):%Y-%m-%d at %H:%M %Z}"


def _gate(results: Results) -> Any:
    """A verdict on other criteria says nothing of the present ones."""
    gate, campaign = read_stamped("gate", results), results.meta["campaign"]
    current = gate and all(campaign.get(key) == value for key, value in gate["settings"].items())
    return gate if current else None


def _coverage(results: Results) -> Any:
    if not os.path.isfile(results.folder / "coverage.json"):  # noqa: PTH113
        return None
    from cobot_test.adequacy.coverage_file import read_coverage

    if (content := read_coverage(results)) is None:
        return None
    overall = content["perception"]["overall"] if content["perception"] else {}
    levels = [level for level in ("person", "cells") if overall.get(level)]
    return {**content, "levels": levels, "t_way": [n for n in content["measures"] if "_way" in n]}


def _retraining(results: Results) -> Any:
    if not os.path.isfile(results.folder / record.FILE):  # noqa: PTH113
        return None
    content = record.read_retraining(results.folder) or {}
    tables = [
        (record.headline(n, trial), record.table(trial)) for n, trial in content["trials"].items()
    ]
    return {**content, "how": next(record.lines(content)), "tables": tables}


def _relations(results: Results) -> Any:
    return [{**found, "problem": relation_problem(found)} for found in results.summary["relations"]]


_SECTIONS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "confirm": ("Confirm", partial(read_stamped, "confirm")),
    "coverage": ("Adequacy", _coverage),
    "gate": ("Gate", _gate),
    "relations": ("Relations", _relations),
    "risk": ("Risk", partial(read_stamped, "risk")),
    "retrain": ("Retraining", _retraining),
    "ab": ("A/B", partial(read_stamped, "ab")),
    "check": ("Check", partial(read_stamped, "check")),
}
