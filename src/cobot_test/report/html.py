"""``report.html``: one file that works offline."""

import json
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from cobot_test.core.version import VERSION
from cobot_test.formats.files import replace_file
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted, sentence, show_value
from cobot_test.report import findings, gate_text, plots, text
from cobot_test.report.content import Content
from cobot_test.report.reel import fitted, reel_of
from cobot_test.store.summary import relation_problem

TEMPLATES = Path(__file__).with_name("templates")
MAX_BYTES = 18_000_000  # films are thinned until the page fits
MAX_PRINTED = plots.ALWAYS_SHOWN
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
    templates.filters |= {"value": show_value, "percent": percent, "moment": text.moment}
    templates.globals |= {"text": text, "words": gate_text, "findings": findings, "most": MAX_ROWS}
    templates.globals |= {"counted": counted, "sentence": sentence}
    templates.filters |= {"problem": relation_problem, "quoted": shlex.quote}
    results, data = content.results, plots.plot_data(content)
    films = (content.films[id_] for id_ in content.examples if id_ in content.films)
    reels = {film.id: reel for film in films if (reel := reel_of(film))}
    # Beside its folder's database, a report finds that folder wherever the two are moved.
    inside = results is not None and path.absolute().parent.resolve() == results.folder.resolve()
    render = partial(
        templates.get_template("report.html.j2").render,
        content=content,
        summary=content.summary,
        setup=content.setup,
        results=results,
        folder=results and ("." if inside else str(results.folder.absolute())),
        coverage=plots.coverage(content),
        data=data,
        reels=reels,
        campaign=results and json.dumps(results.meta["campaign"], indent=2, ensure_ascii=False),
        later=list(_later(templates, content)),
        max_ranked=plots.MAX_RANKED,
        max_printed=MAX_PRINTED,
        version=VERSION,
        plotly=Markup(get_plotlyjs()),
        asset=lambda name: Markup((TEMPLATES / name).read_text(encoding="utf-8")),
    )
    room = MAX_BYTES - len(render(played={}).encode(errors="replace")) if reels else 0
    replace_file(path, render(played=fitted(reels, room)).encode(errors="backslashreplace"))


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
