"""The report in a real browser."""

import re
import shutil
from contextlib import contextmanager

import pytest

import cobot_test
from cobot_test.workflows import run as api

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NAME, CHOICE, UNIT = "<script>", "</script><img src=x onerror=alert(1)>", '<a href="x">m</a>'


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def opened(browser, path, width=1366):
    """The page, which must log no error, ask for nothing, and fit the screen."""
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_default_timeout(300_000)  # a busy machine is no failure
    problems, requests = [], []
    page.on("console", lambda m: m.type == "error" and problems.append(m.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda r: r.url.startswith("data:") or requests.append(r.url))
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not re.search(r"\b(nan|undefined|null|None)\b", page.inner_text("main"))
    assert (problems, requests) == ([], [path.as_uri()])
    page.close()


def test_users_text_stays_text_and_the_controls_work(browser, tmp_path):
    campaign = {
        "name": "<b>name</b>",
        "features": {
            NAME: {"min": 0, "max": 1, "unit": UNIT},
            "kind": {"choices": ["plain", CHOICE]},
            "idle": {"min": 0, "max": 1},
        },
        "subject": {"kind": "function", "call": lambda s: s[NAME] - 0.3 * (s["kind"] == CHOICE)},
    }
    results = api.run(campaign, tmp_path, budget=60, workers=1)
    with opened(browser, tmp_path / "report.html", 390) as page:
        assert re.fullmatch(
            f"When {NAME} is below [0-9.]+ {UNIT} and kind is {re.escape(CHOICE)}",
            page.inner_text(".rule"),
        )
        assert page.locator("#maps .xtitle").first.text_content() == f"{NAME} ({UNIT})"
        assert page.locator("main img, main script, svg a").count() == 0

        page.select_option("#filter", "cause 1")
        assert page.inner_text("#shown").endswith(f" of {len(results.failures)}")
        page.select_option("#filter", "all scenarios")
        for expected in (results.table["idle"].idxmin(), results.table["idle"].idxmax()):
            page.get_by_role("button", name="idle").click()
            assert page.inner_text("#table tbody td") == str(expected)
        page.locator("#maps select").first.select_option("idle")
        assert page.locator("#maps .xtitle").first.text_content() == "idle"


@pytest.mark.parametrize(
    ("failures", "heading"),
    [
        ([], "No failure was found in 20 unique scenarios"),
        (["0.93,5,7"], "1 of 21 unique scenarios failed."),
        (["0.93,5,7"] * 30, "1 of 21 unique scenarios failed."),
    ],
    ids=["none", "one", "identical"],
)
def test_few_failures_and_a_constant_column(browser, tmp_path, failures, heading):
    lines = [f"{i / 20},{i % 7},7,pass" for i in range(20)] + [f"{f},fail" for f in failures]
    (tmp_path / "tests.csv").write_text("\n".join(["x,y,constant,verdict", *lines]))
    cobot_test.analyze(tmp_path / "tests.csv", tmp_path)
    with opened(browser, tmp_path / "report.html") as page:
        assert page.inner_text("h1").startswith(heading)
        assert "safe" not in page.inner_text("body").lower()
        assert "always 7" in page.inner_text("#coverage")
        assert page.locator("#clusters").count() == bool(failures)
        assert ("repeats count once" in page.inner_text("main")) == (len(failures) > 1)


def test_the_cell_is_animated_with_or_without_causes(browser, tmp_path):
    campaign = {
        "features": {"human_speed": {"min": 0.3, "max": 0.5}, "robot_wait": {"min": 0, "max": 1}},
        "subject": {
            "kind": "cell",
            "system": {"perception": "ideal", "latency": 2.0},
            "conditions": {"human_wait": 0},
        },
        "causes": {"budget": 0},
    }
    api.run(campaign, tmp_path, budget=3, workers=1)
    assert "data:image/gif" in (tmp_path / "report.html").read_text().partition('id="worst"')[2]
    cobot_test.analyze(tmp_path, budget=10, workers=1)
    (tmp_path / "report.html").unlink()
    summary = cobot_test.analyze(tmp_path, budget=0)  # causes and films are in the store
    assert [cause["mechanism"] for cause in summary["causes"]] == ["braking_too_slow"]
    assert (tmp_path / "report.html").stat().st_size < 15e6
    with opened(browser, tmp_path / "report.html") as page:
        assert page.locator(".film img").first.evaluate("image => image.naturalWidth") > 0
        assert page.locator(".timeline .scatterlayer .trace").count() >= 4
        assert "cobot-test replay" in page.inner_text(".command")
        assert summary["oracle"] in page.inner_text("header")
        assert page.locator("header .warning").count() == len(summary["warnings"])
