"""The report in a real browser."""

import io
import re
import shlex
import shutil
import unicodedata
from contextlib import contextmanager

import pypdf
import pytest
from typer.testing import CliRunner

import cobot_test
from cobot_test.cli.app import app
from cobot_test.workflows import run as api

pytestmark = pytest.mark.long

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CLIPPED = """[...document.querySelectorAll("td, th")].filter((cell) =>
    cell.scrollWidth > cell.clientWidth + 1
    || cell.getBoundingClientRect().right > cell.closest("section").getBoundingClientRect().right
).map((cell) => cell.textContent)"""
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
    assert page.evaluate(CLIPPED) == []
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
    results = api.run(campaign, tmp_path, strategy="random", budget=60, workers=1)
    with opened(browser, tmp_path / "report.html", 390) as page:
        assert re.fullmatch(
            f"When {NAME} is below [0-9.]+ {UNIT} and kind is {re.escape(CHOICE)}",
            page.inner_text(".rule"),
        )
        assert page.locator("#maps .xtitle").first.text_content() == f"{NAME} ({UNIT})"

        page.select_option("#filter", "cause 1")
        assert page.inner_text("#shown").endswith(f" of {len(results.failures)}")
        page.select_option("#filter", "all scenarios")
        page.select_option("#setting", "idle")
        for expected in (results.table["idle"].min(), results.table["idle"].max()):
            page.get_by_role("button", name="idle").click()
            assert results.table["idle"][int(page.inner_text("#table tbody td"))] == expected
        page.locator("#maps select").first.select_option("idle")
        assert page.locator("#maps .xtitle").first.text_content() == "idle"

        # The dot furthest to the right is that of the largest `idle` among the failures.
        dots = page.locator("#maps .trace").nth(1).locator(".point")
        dots.first.scroll_into_view_if_needed()
        box = max((dot.bounding_box() for dot in dots.all()), key=lambda box: box["x"])
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
        expected = results.table.query("verdict == 'fail'")["idle"].idxmax()
        assert page.inner_text("dialog:modal code").endswith(f"{tmp_path} {expected}")
        assert CHOICE in page.inner_text("dialog")
        assert page.locator(":is(main, dialog) :is(img, script), svg a").count() == 0


@pytest.mark.parametrize(
    ("failures", "heading"),
    [
        ([], "No failure was found in 20 unique scenarios"),
        (["0.93,5,7"] * 30, "1 of 21 unique scenarios failed."),
    ],
    ids=["none", "identical"],
)
def test_few_failures_and_a_constant_column(browser, tmp_path, failures, heading):
    lines = [f"{i / 20},{i % 7},7,pass" for i in range(20)] + [f"{f},fail" for f in failures]
    (tmp_path / "tests.csv").write_text("\n".join(["x,y,constant,verdict", *lines]))
    cobot_test.analyze(tmp_path / "tests.csv", tmp_path)
    with opened(browser, tmp_path / "report.html") as page:
        assert page.inner_text(".finding").startswith(heading)
        assert "safe" not in page.inner_text("body").lower()
        assert "constant\nalways 7" in page.inner_text("#limits")
        assert page.locator("#appendix #clusters:not([open])").count() == bool(failures)
        assert not re.search("PCA|LIME|LED", page.inner_text("main").partition("Appendix")[0])
        assert ("repeats count once" in page.text_content("main")) == (len(failures) > 1)


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """The results of forklifts in dust, moved to a folder whose name needs quoting."""
    home = tmp_path_factory.mktemp("lane")
    campaign = {
        "features": {"dust": {"min": 0.5, "max": 1}, "noise": {"min": 0.1, "max": 0.3}},
        "subject": {"kind": "forklifts"},
        "search": {"strategy": "random"},
        "causes": {"budget": 0},
    }
    api.run(campaign, home / "out", budget=40, workers=1)
    return api.load((home / "out").rename(home / "Jo's 100% #1 é"))


def assert_plays(page, hazard):
    """The film opens at the hazard, steps, follows the timeline, and pauses at the hazard."""
    clock, picture = page.locator(".transport output"), page.locator(".stage img").first
    cursor = "track => parseFloat(getComputedStyle(track, '::after').left) / track.clientWidth"
    track = page.locator(".track").first
    still, at_hazard = picture.get_attribute("src"), track.evaluate(cursor)
    assert clock.inner_text() == f"{hazard:.2f} s"

    page.get_by_role("button", name="Step back").click()
    assert float(clock.inner_text().removesuffix(" s")) < hazard
    assert picture.get_attribute("src") != still
    assert track.evaluate(cursor) < at_hazard
    track.click(position={"x": 1, "y": 5})
    assert page.input_value(".transport input") == "0"

    page.locator(".transport input").fill(str(1))
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Play").wait_for()
    assert (clock.inner_text(), picture.get_attribute("src")) == (f"{hazard:.2f} s", still)
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0

    page.locator(".transport input").fill("0")
    page.locator("[name=play]").evaluate("button => { button.click(); button.click(); }")
    page.wait_for_timeout(600)
    assert page.input_value(".transport input") == "0"


def printed(page):
    """The text of each page on A4, and all the pictures."""
    pages = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    texts = [unicodedata.normalize("NFKC", each.extract_text()) for each in pages]
    return texts, [picture.image for each in pages for picture in each.images]


def test_the_film_pauses_at_the_hazard_and_paper_has_that_and_every_failure(browser, moved):
    worst = moved.row(moved.summary["worst"]["id"])
    assert worst.outcome.measures["failure"] == "collision"
    assert len(moved.failures) > 15  # the screen's table shows only so many at first
    with opened(browser, moved.folder / "report.html") as page:
        assert_plays(page, worst.outcome.measures["turns"])
        pages, pictures = printed(page)
    text = "\n".join(pages)
    for heading in ("There was a collision", "What was tested", "What was not tested"):
        assert heading in text
    row = r"^(\d+) (?:collision|failure) "
    listed = [int(id_) for id_ in re.findall(row, text, re.MULTILINE)]
    assert (listed[0], sorted(listed)) == (worst.id, [row.id for row in moved.failures])
    for each in pages:
        assert not re.search(row, each, re.MULTILINE) or "Test Result Margin What happened" in each
    # The film stood at its start, whose banner is dark. That of the collision is red.
    [still] = [picture for picture in pictures if picture.width == 800]
    red, green, _ = still.convert("RGB").getpixel((400, 5))
    assert red > 150 > 2 * green


def test_a_row_leads_to_a_command_that_works_in_the_moved_folder(
    browser, moved, tmp_path, monkeypatch
):
    with opened(browser, moved.folder / "report.html", 390) as page:
        page.click("#more")
        line = page.locator("#table tbody tr").nth(20)
        row = moved.row(int(line.locator("td").first.inner_text()))
        line.click()
        assert row.outcome.reason.lower() in page.inner_text("dialog").lower()
        program, *words = shlex.split(page.inner_text("dialog code"))
    assert (program, words[:3]) == ("cobot-test", ["replay", str(moved.folder), str(row.id)])
    monkeypatch.chdir(tmp_path)
    assert "As recorded." in CliRunner().invoke(app, words).stdout
    assert (tmp_path / f"test-{row.id}.gif").exists()


def test_a_contact_in_the_cell_is_told_shown_and_printed(browser, tmp_path):
    campaign = {
        "features": {"human_speed": {"min": 0.48, "max": 0.5}, "robot_wait": {"min": 0, "max": 1}},
        "subject": {
            "kind": "cell",
            "system": {"perception": "none"},
            "conditions": {"human_wait": 0},
        },
        "causes": {"budget": 0},
    }
    results = api.run(campaign, tmp_path, budget=4, workers=1)
    assert "data:image/webp" in (tmp_path / "report.html").read_text().partition('id="worst"')[2]
    cobot_test.analyze(tmp_path, budget=10, workers=1)
    (tmp_path / "report.html").unlink()
    summary = cobot_test.analyze(tmp_path, budget=0)  # causes and films are in the store
    assert [cause["mechanism"] for cause in summary["causes"]] == ["never_detected"]
    worst = results.table.loc[results.table["contact_speed"].idxmax()]
    part = worst["contact_part"].replace("_", " ")
    link, speed = worst["contact_link"], worst["contact_speed"]
    hit = f"'{link}' hit the {part} of the person at {speed:.2f} m/s"
    with opened(browser, tmp_path / "report.html", 1920) as page:
        assert page.inner_text("h1").startswith("The moving arm hit a person")
        assert hit in page.inner_text(".actions")
        assert summary["oracle"] in page.inner_text("#tested")
        titles = page.locator(".stage.on-screen figcaption").all_inner_texts()
        assert "walks to the box" in page.inner_text(".example")
        assert page.locator("#blind img").evaluate("image => image.naturalWidth") > 0
        assert titles == ["From above", "What the camera sees"]
        assert_plays(page, worst["hazard_time"])
        page.get_by_role("link", name="contact,").click()
        assert f"the {part} at {speed:.2f} m/s" in page.inner_text(".on-screen .caption")
        pages, pictures = printed(page)
    assert hit in " ".join(pages[0].split())
    assert "HAZARD" in "".join(pages)
    assert len({picture.tobytes() for picture in pictures}) >= 3
