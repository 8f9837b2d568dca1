"""A net or its state graph in Graphviz's language, and as a picture."""

import shutil
import subprocess
import textwrap
from collections.abc import Iterable
from pathlib import Path

from snakes.nets import Inhibitor, Test

from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.formats.files import replace_file
from cobot_test.petri.graph import TooLargeError, explore
from cobot_test.petri.net import Net

FORMATS = ("dot", "svg", "png", "pdf")
MAX_DRAWN_STATES = 300
LAYOUT_SECONDS = 120
_STYLE = 'node [fontname="Helvetica", fontsize=12]; edge [fontname="Helvetica", fontsize=10]'


def net_source(net: Net) -> str:
    """Places are ellipses with their initial tokens; transitions are boxes with their guards."""
    tokens = net.tokens(net.initial)
    nodes = {place.name: f"p{index}" for index, place in enumerate(net.places)}
    lines = ["rankdir=LR; nodesep=0.3; ranksep=0.5"]
    for place in net.places:
        label = _label(str(place.name), " ".join(tokens.get(str(place.name), ())))
        lines.append(f'{nodes[place.name]} [label={label}, style=filled, fillcolor="#e3edf9"]')
    for index, transition in enumerate(net.transitions):
        guard, priority = str(transition.guard), net.priorities[str(transition.name)]
        title = f"{transition.name} (priority {priority})" if priority else str(transition.name)
        label = _label(title, "" if guard == "True" else f"[{guard}]")
        fill = "#fbd9a5" if priority > 0 else "#f1f1f1"
        lines.append(f't{index} [label={label}, shape=box, style=filled, fillcolor="{fill}"]')
        for place, arc in transition.input():
            look = ', style=dashed, arrowhead=none, color="#777777"' * isinstance(arc, Test)
            look = ", arrowhead=odot" if isinstance(arc, Inhibitor) else look
            lines.append(f"{nodes[place.name]} -> t{index} [label={_label(str(arc))}{look}]")
        for place, arc in transition.output():
            look = 'color="#1f5fa8", fontcolor="#1f5fa8"'
            lines.append(f"t{index} -> {nodes[place.name]} [label={_label(str(arc))}, {look}]")
    return _digraph(lines)


def graph_source(net: Net) -> str:
    """Each state with its tokens; a double border marks one in which the net has halted."""
    try:
        graph = explore(net, MAX_DRAWN_STATES)
    except TooLargeError:
        raise InputError(
            f"the net '{net.name}' is too large: {MAX_DRAWN_STATES} states can be drawn. "
            "Make it smaller, or draw the net itself."
        ) from None
    lines = ["node [shape=box, style=rounded]"]
    for state, out in enumerate(graph.edges):
        tokens = graph.net.tokens(graph.markings[state])
        label = _label(f"state {state}", *(f"{p}: {' '.join(t)}" for p, t in tokens.items()))
        lines.append(f"s{state} [label={label}, peripheries={1 if out else 2}]")
        for event, after in out.items():
            lines.append(f"s{state} -> s{after} [label={_label(net.step_text(event, out))}]")
    return _digraph(lines)


def check_picture_path(path: Path) -> str:
    """The format that the path asks for."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path} names no kind of picture. End it in .{', .'.join(FORMATS)}.")
    if kind != "dot" and shutil.which("dot") is None:
        raise CannotRunError(
            f"a .{kind} file needs Graphviz: sudo apt install graphviz. A .dot file does not."
        )
    return kind


def write_picture(path: Path, source: str) -> None:
    kind = check_picture_path(path)
    if kind == "dot":
        replace_file(path, source)
        return
    try:
        done = subprocess.run(
            ["dot", f"-T{kind}"], input=source.encode(), capture_output=True, timeout=LAYOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CannotRunError(
            f"Graphviz found no layout in {LAYOUT_SECONDS} s. Write a .dot file instead."
        ) from None
    if done.returncode:
        problem = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise CannotRunError(f"Graphviz failed: {problem}. Write a .dot file instead.")
    replace_file(path, done.stdout)


def _digraph(lines: Iterable[str]) -> str:
    return "digraph {\n" + "".join(f"  {line};\n" for line in (_STYLE, *lines)) + "}\n"


def _label(*paragraphs: str) -> str:
    lines = [line for text in paragraphs for line in textwrap.wrap(text, 36, max_lines=8)]
    # Graphviz reads escapes and HTML entities even in a quoted string.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return '"' + "\\n".join(line.translate(escapes) for line in printable) + '"'
