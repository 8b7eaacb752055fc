"""`status`, and its page in Chromium. REKNIT_SCREENSHOTS names a folder for pictures of it."""

import json
import os
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import reknit
from conftest import do_without
from harness.browser import Browser
from harness.following import values, wait_until
from harness.state import PEOPLE, crowd, write_people

pytestmark = pytest.mark.targets("sqlite")
MARKUP = "<img src=x onerror=document.title=1>&amp;\"'"


def status(project):
    return json.loads(project.run("status", "--json").stdout)


def test_counts_rejects_by_cause_and_past_runs(shop):
    assert status(shop)["epoch"] == 0
    assert not (shop.folder / ".reknit").exists()
    first = shop.run("load").report
    rows = "".join(f"s{n},T,secret{n}\n" for n in range(7))
    shop.write("more.csv", f"sku,title,price\n{rows},T,1\n")
    second = shop.run("sync", "--input", "products=more.csv", code=3).report
    shop.run("plan")
    shop.run("sync", "--input", "products=more.csv", "--max-rejects", 0, code=5)

    told = status(shop)
    for entry in told["vertices"]:
        assert entry["count"] == shop.target.count_vertices(entry["type"])
    assert [(edge["relation"], edge["count"]) for edge in told["edges"]] == [
        ("lives_in", 3),
        ("made", 3),
        ("contains", 4),
    ]
    assert [(g["outcome"], g["field"], g["count"], g["positions"]) for g in told["rejects"]] == [
        ("invalid", "price", 7, [f"more.csv:{line}" for line in range(2, 7)]),
        ("invalid", "sku", 1, ["more.csv:9"]),
        ("deferred", "", 1, ["data/orders.jsonl:2"]),
    ]
    assert [(run["command"], run["state"]) for run in told["runs"]] == [
        ("load", "done"),
        ("sync", "done"),
        ("sync", "failed"),
    ]
    for run, report in zip(told["runs"], (first, second), strict=False):
        for key in ("run_id", "epoch", "records", "vertices", "edges"):
            assert run[key] == report[key]
    [alert] = told["alerts"]
    assert "nothing was written" in alert
    assert told["lag_seconds"] >= 0
    text = shop.run("status").stdout
    assert re.search(r"^invalid +7 +more.csv:2 +field 'price'", text, re.MULTILINE)
    assert "secret" not in text + json.dumps(told)

    from_package = reknit.status(shop.folder / shop.manifest, target=shop.target.url)
    assert from_package["runs"] == told["runs"]
    assert "more.csv:2" in from_package.html


def test_owners_behind_a_changed_mapping_and_a_killed_run(project):
    write_people(project, crowd(range(500)))
    with project.start("load", "--max-rate", 20) as process:
        wait_until(lambda: values(project.target, "Person", "name"))
        assert status(project)["runs"][0]["state"] == "running"
        process.kill()
    told = status(project)
    assert (told["runs"][0]["state"], told["undelivered"], told["writer"]) == ("stopped", True, "")
    assert len(told["alerts"]) == 2

    write_people(project, crowd(range(100)))
    project.write("graph.yaml", PEOPLE.replace("[name, ", "[name, since, "))
    assert status(project)["resources"][0]["behind"] == 500
    project.run("sync")
    told = status(project)
    assert told["resources"] == [{"name": "people", "owners": 500, "behind": 400, "positions": []}]
    assert [(run["state"], run["epoch"]) for run in told["runs"]] == [("stopped", 1), ("done", 2)]


@pytest.mark.databases("sqlite")
def test_a_cursor_shows_its_position(database, tables):
    database.run(
        "CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 41), (2, 42)"
    )
    tables.map_rows("n", time_filter={"column": "n", "cursor": True})
    tables.read("sync")
    assert status(tables)["resources"][0]["positions"] == ["42"]


CUT_OFF = (
    "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth).length"
)
# The least contrast of any text with what is behind it, by WCAG's formula.
CONTRAST = """(() => {
  const light = colour => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map(part => part / 255)
      .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour == 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.body.querySelectorAll('*')]
    .filter(element => element.firstChild?.nodeType == Node.TEXT_NODE && element.tagName != 'title')
    .map(element => {
      const style = getComputedStyle(element);
      return light(element.tagName == 'text' ? style.fill : style.color) / light(behind(element));
    });
  const least = Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio)));
  return [least, light(behind(document.body))];
})()"""


@pytest.mark.slow
def test_the_page_is_readable_everywhere_and_data_stays_text(shop, tmp_path):
    program = shutil.which("chromium") or do_without("install chromium")
    manifest = (shop.folder / shop.manifest).read_text()
    manifest = manifest.replace("relation: made", f"relation: {json.dumps(MARKUP)}")
    shop.write(shop.manifest, manifest.replace("{name: shop}", '{name: "<b>shop"}'))
    shop.run("load")
    name = MARKUP.replace("=", "") + "x" * 80 + ".csv"
    shop.write(name, "sku,title,price\nloom,Loom,200\nyarn,Yarn,7\nhook,Hook,dear\n")
    shop.run("sync", "--input", f"products={name}", code=3)
    shop.run("delete", "Customer", 3)
    shop.run("sync", "--input", f"products=no{name}", code=4)
    assert shop.run("status", "--html", "page.html").stdout == ""

    def texts(selector):
        return browser.evaluate(
            f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)"
        )

    with closing(Browser(program, tmp_path / "profile")) as browser:
        browser.open(shop.folder / "page.html")
        assert texts("img, script, link, [src], [href], h1 b") == []
        assert texts("h1") == ["<b>shop"]
        assert f"{name}:4" in texts("#rejects code")
        assert " ".join(texts("#schema .vertex text")) == "Customer 2 City 2 Purchase 3 Product 4"
        assert texts("#schema .edge text") == ["lives_in", "2", MARKUP, "2", "contains", "5"]
        assert len(texts(".chart > div")) == 4
        assert len(texts(".chart > .failed")) == 1
        for width in (360, 1200):
            for scheme in ("light", "dark"):
                browser.emulate(width, scheme)
                contrast, lightness = browser.evaluate(CONTRAST)
                assert contrast >= 4.5
                assert (lightness > 0.5) == (scheme == "light")
                assert browser.evaluate("document.documentElement.scrollWidth") <= width
                assert browser.evaluate(CUT_OFF) == 0
                if folder := os.environ.get("REKNIT_SCREENSHOTS"):
                    browser.screenshot(Path(folder, f"status-{width}-{scheme}.png"))


@pytest.mark.targets("sqlite")
def test_what_the_target_refuses_is_an_alert_until_it_lands(shop):
    def alerts():
        return json.loads(shop.run("status", "--json").stdout)["alerts"]

    shop.run("load")
    shop.target.query(
        "CREATE TRIGGER t BEFORE DELETE ON Product BEGIN SELECT raise(ABORT, 'no'); END"
    )
    shop.run("delete", "Product", "yarn", code=3)
    assert alerts() == ["the target refused 1 element; `rejects` lists them"]
    assert "the target differs" in shop.run("why", "Product", "yarn").stdout.splitlines()[1]
    shop.target.query("DROP TRIGGER t")
    shop.run("load")
    assert alerts() == []
