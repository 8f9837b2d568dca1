"""``report.html``: one file that works offline."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from cobot_test.campaign.replay import Replay
from cobot_test.campaign.results import Results
from cobot_test.core.files import replace_file
from cobot_test.report import text
from cobot_test.report.animation import encode_gif


def failures_over_budget(results: Results) -> tuple[list[int], list[int]]:
    """Tests run, and unique failures found by then: the corners of a staircase."""
    found_at = [row.id + 1 for row in results.failures]
    return [0, *found_at, len(results.rows)], [*range(len(found_at) + 1), len(found_at)]


def write_report(results: Results, worst: Replay | None) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    tests, found = failures_over_budget(results)
    figure = go.Figure(go.Scatter(x=tests, y=found, line={"shape": "hv", "color": "#c0262d"}))
    figure.update_layout(
        template="simple_white",
        xaxis_title="Tests run",
        yaxis={"title": "Unique failures", "rangemode": "tozero"},
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        height=320,
    )
    gif = worst and worst.recording and base64.b64encode(encode_gif(worst.recording)).decode()
    context: dict[str, Any] = {
        "results": results,
        "summary": results.summary,
        "text": text,
        "worst": worst,
        "gif": gif,
        "plotly": Markup(get_plotlyjs()),
        "chart": Markup(
            figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
        ),
    }
    page = templates.get_template("report.html.j2").render(context)
    replace_file(results.folder / "report.html", page)
