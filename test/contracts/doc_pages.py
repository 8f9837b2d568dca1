"""Reads the code blocks of the docs, for the tests that run them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, languages):
    return re.findall(rf"(?ms)^```(?:{languages})\n(.*?)^```", (ROOT / page).read_text())


def commands(page):
    """The arguments of each ``cobot-test`` command on a page."""
    lines = "".join(blocks(page, "sh|console")).replace("\\\n", " ").splitlines()
    ours = (re.fullmatch(r"(?:\$ )?cobot-test (.*)", line) for line in lines)
    return [shlex.split(found[1], comments=True) for found in ours if found]


def cut_short(words, budget=2):
    if words[0] not in ("run", "ab"):
        return words
    return [*words, f"--budget={budget}", "--workers=1", *["--no-report"] * (words[0] == "run")]
