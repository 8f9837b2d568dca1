"""``report.html``: one file that works offline."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from cobot_test.core.version import VERSION
from cobot_test.formats.files import replace_file
from cobot_test.formats.percent import percent
from cobot_test.report import gate_text, plots, text
from cobot_test.report.content import Content, examples_of
from cobot_test.store.summary import relation_problem

TEMPLATES = Path(__file__).with_name("templates")
# With Plotly and base64's overhead, this keeps a report under 15 MB.
MAX_ANIMATION_BYTES = 6_500_000
MAX_ROWS = 50
# The sections of the commands that follow a campaign, in order, each with the words of its link.
LATER = {
    "confirm": "Confirm",
    "coverage": "Adequacy",
    "gate": "Gate",
    "relations": "Relations",
    "risk": "Risk",
    "retrain": "Retraining",
    "ab": "A/B",
    "check": "Check",
}


def write_report(content: Content, path: Path) -> None:
    loader, strict = jinja2.FileSystemLoader(TEMPLATES), jinja2.StrictUndefined
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=strict, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {"value": text.show_value, "percent": percent, "moment": text.moment}
    templates.globals |= {"text": text, "words": gate_text, "most": MAX_ROWS}
    templates.filters["problem"] = relation_problem
    data, examples = plots.plot_data(content), examples_of(content.summary)
    data["timelines"] = {id_: line for id_, line in data["timelines"].items() if id_ in examples}
    results = content.results
    page = templates.get_template("report.html.j2").render(
        content=content,
        summary=content.summary,
        results=results,
        coverage=plots.coverage(content),
        data=data,
        animations=_animations(content, examples),
        campaign=results and json.dumps(results.meta["campaign"], indent=2, ensure_ascii=False),
        later=list(_later(templates, content)),
        max_ranked=plots.MAX_RANKED,
        version=VERSION,
        plotly=Markup(get_plotlyjs()),
        asset=lambda name: Markup((TEMPLATES / name).read_text(encoding="utf-8")),
    )
    replace_file(path, page.encode(errors="backslashreplace"))


def _later(templates: jinja2.Environment, content: Content) -> Iterator[tuple[str, str, Any, str]]:
    """Each section's name and link, and either the section or why it is left out."""
    for name, link in LATER.items():
        if isinstance(it := content.later.get(name), Exception):
            yield name, link, None, str(it)
        elif it:
            template = templates.get_template(f"{name}.html.j2")
            try:
                yield name, link, template.make_module({"it": it}), ""
            except (jinja2.UndefinedError, LookupError, TypeError, ValueError, AttributeError):
                yield name, link, None, f"{name}.json is damaged."


def _animations(content: Content, examples: list[int]) -> dict[int, str]:
    animations, room = {}, MAX_ANIMATION_BYTES
    for id_ in examples:
        film = content.films.get(id_)
        if film and film.gif and len(film.gif) <= room:
            animations[id_] = f"data:image/gif;base64,{base64.b64encode(film.gif).decode()}"
            room -= len(film.gif)
    return animations
