"""``report.html``: one file that works offline."""

import base64
import json
import re
from pathlib import Path

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from cobot_test.core.version import VERSION
from cobot_test.formats.files import replace_file
from cobot_test.report import plots, text
from cobot_test.report.content import Content
from cobot_test.report.sections import TEMPLATES, environment, later_parts

# With Plotly and base64's overhead, this keeps a report under 15 MB.
MAX_ANIMATION_BYTES = 6_500_000
_NUMBER = r"-?\d[\d.]*(?:e[-+]\d+)?"
_BOUND = re.compile(rf"(?<= is )((?:below|above|at least|at most|between {_NUMBER} and) {_NUMBER})")


def write_report(content: Content, path: Path) -> None:
    templates = environment()
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["bounds"] = _bold
    results = content.results
    data = plots.plot_data(content)
    examples = _examples(content)
    data["timelines"] = {id_: line for id_, line in data["timelines"].items() if id_ in examples}
    page = templates.get_template("report.html.j2").render(
        content=content,
        summary=content.summary,
        results=results,
        diversity=content.diversity,
        coverage=plots.coverage(content),
        data=data,
        animations=_animations(content, examples),
        campaign=results and json.dumps(results.meta["campaign"], indent=2, ensure_ascii=False),
        later=later_parts(results),
        text=text,
        max_ranked=plots.MAX_RANKED,
        version=VERSION,
        plotly=Markup(get_plotlyjs()),
        asset=lambda name: Markup((TEMPLATES / name).read_text(encoding="utf-8")),
    )
    replace_file(path, page.encode(errors="backslashreplace"))


def _bold(rule: str) -> Markup:
    """A rule with bold bounds, and a line per alternative. Markup escapes what it joins."""
    parts = _BOUND.split(rule)
    bold = Markup().join(Markup("<b>%s</b>") % p if i % 2 else p for i, p in enumerate(parts))
    return bold.replace(", or ", Markup(", <br>or "))


def _examples(content: Content) -> list[int]:
    """The ids of the tests that the report shows, in the order of their claim to an animation."""
    summary = content.summary
    ids = [cause["example"] for cause in summary["causes"]]
    return ids or ([summary["worst"]["id"]] if summary["worst"] else [])


def _animations(content: Content, examples: list[int]) -> dict[int, str]:
    animations, room = {}, MAX_ANIMATION_BYTES
    for id_ in examples:
        film = content.films.get(id_)
        if film and film.gif and len(film.gif) <= room:
            animations[id_] = f"data:image/gif;base64,{base64.b64encode(film.gif).decode()}"
            room -= len(film.gif)
    return animations
