"""The whole book, built once in a temporary directory and opened in an offline browser."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import mlesim
from mlesim.report.book_sources import copy_book_sources

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))
NOTEBOOKS = {
    name: (ROOT / f"{name}.ipynb").read_text(encoding="utf-8") for name in PAGES if name.startswith("notebooks/")
}
TABLE_PAGES = {name for name, source in NOTEBOOKS.items() if "display_table(" in source}
FIGURE_PAGES = {name for name, source in NOTEBOOKS.items() if "display_figure(" in source}


@pytest.fixture(scope="module")
def site(tmp_path_factory, run_jupyter_book):
    project = tmp_path_factory.mktemp("book")
    copy_book_sources(project)
    process = run_jupyter_book(project)
    assert process.returncode == 0, process.stdout + process.stderr
    return project / "_build" / "html"


def assert_table_sorts_and_filters(page, table):
    expect(table.locator(".dt-info")).to_contain_text("Showing")
    row_count = table.locator(".dataTable tbody tr").count()
    assert f"of {row_count:,} " in table.locator(".dt-info").inner_text()
    orders = []
    for _ in range(2):
        table.locator(".dataTable thead th .dtcc-button_order").first.click()
        page.wait_for_timeout(80)
        orders.append(table.locator(".dataTable tbody td:first-child").all_inner_texts())
    assert (orders[0][0], orders[0][-1]) == (orders[1][-1], orders[1][0])
    table.locator(".dataTable thead th .dtcc-button_dropdown").first.click()
    page.locator(".dtcc-dropdown input").first.fill("987654")
    expect(table.locator("td.dt-empty")).to_be_visible()
    page.keyboard.press("Escape")


def test_page_lists_cover_all_sources():
    assert set(NOTEBOOKS) == {f"notebooks/{path.stem}" for path in ROOT.glob("notebooks/*.ipynb")}
    assert {f"manual/{path.stem}" for path in ROOT.glob("book/manual/*.md")} < set(PAGES)
    assert "notebooks/model_performance" in TABLE_PAGES & FIGURE_PAGES


@pytest.mark.browser
@pytest.mark.parametrize("name", PAGES)
def test_page_renders_offline(page, site, name):
    page.goto((site / f"{name}.html").as_uri())
    tables = page.locator("figure.mlesim-table").all()
    assert tables or name not in TABLE_PAGES
    assert page.locator("figure.mlesim-figure img").count() or name not in FIGURE_PAGES
    for table in tables:
        assert_table_sorts_and_filters(page, table)
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0)
    assert page.locator("mjx-merror, article img:not([alt]), article figure:not(:has(figcaption))").count() == 0
    text = page.locator("article").inner_text()
    assert "Loading ITables" not in text
    assert not re.search(r"(?<!np\.)\b(nan|inf|undefined)\b", text)
    # The Manual documents NaN as a value.
    assert "NaN" not in text or name.startswith("manual/")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")


def test_relative_links_resolve_under_a_sub_path(site):
    base_url = "https://example.org/some/path/"
    pages = {f"{name}.html": BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser") for name in PAGES}
    anchors = {name: {"", *(tag["id"] for tag in page.select("[id]"))} for name, page in pages.items()}
    targets = set()
    for name, page in pages.items():
        for tag in page.select("[href], [src], [action]"):
            link = tag.get("href") or tag.get("src") or tag.get("action")
            if not urlsplit(link).scheme:
                target, _, anchor = unquote(urljoin(base_url + name, link)).removeprefix(base_url).partition("#")
                assert (site / target.partition("?")[0]).is_file(), (name, link)
                assert anchor in anchors.get(target, {anchor}), (name, link)
                targets.add(target)
    assert targets > {*pages, "results.zip", *(f"{name}.ipynb" for name in NOTEBOOKS)}


def test_site_contains_no_local_paths(site):
    local_paths = {str(path).encode() for path in (ROOT, site.parents[1], Path(sys.prefix) / "lib")}
    contents = {file: file.read_bytes() for file in site.rglob("*") if file.suffix in {".html", ".js", ".ipynb", ".md"}}
    assert contents.keys() > {site / f"{name}.html" for name in PAGES}
    assert [file for file, content in contents.items() if any(path in content for path in local_paths)] == []


def test_subset_size_is_stated(site):
    assert "24 simulated projects" in (site / "index.html").read_text(encoding="utf-8")
    assert (
        "rests on 24 instances" in BeautifulSoup((site / "notebooks/estimation.html").read_bytes(), "html.parser").text
    )


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebook_has_outputs_and_no_stderr_or_bare_repr(site, name):
    cells = json.loads((site.parents[1] / "book" / f"{name}.ipynb").read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert outputs
    assert [output["text"] for output in outputs if output.get("name") == "stderr"] == []
    cell_values = [output["data"] for output in outputs if output["output_type"] == "execute_result"]
    assert [value for value in cell_values if value.keys() == {"text/plain"}] == []


def test_download_loads_as_the_stored_results(site, tmp_path):
    with zipfile.ZipFile(site / "results.zip") as archive:
        archive.extractall(tmp_path)
    actual, expected = (mlesim.load_results(path, subset_size=24) for path in (tmp_path / "data", ROOT / "data"))
    pd.testing.assert_frame_equal(actual, expected)


def test_pages_and_site_are_small(site):
    sizes = {path: path.stat().st_size for path in site.rglob("*") if path.is_file()}
    assert max(size for path, size in sizes.items() if path.suffix == ".html") < 500_000
    assert sum(size for path, size in sizes.items() if path.suffix not in {".zip", ".ipynb", ".csv"}) < 15_000_000


def test_terms_are_linked_once_and_the_licence_is_shown(site):
    page = BeautifulSoup((site / "notebooks/test_decisions.html").read_bytes(), "html.parser")
    targets = [link["href"].partition("#")[2] for link in page.select("article a[href*='glossary.html']")]
    assert {"term-null-hypothesis", "term-power"} < set(targets)
    assert len(targets) == len(set(targets))
    assert "CC BY 4.0" in page.select_one("footer.bd-footer-content").text


def test_every_figure_of_the_study_links_its_numbers(site):
    for name in ("model_performance", "estimation", "test_decisions", "further_results", "guarantee"):
        page = BeautifulSoup((site / f"notebooks/{name}.html").read_bytes(), "html.parser")
        links = page.select("figure.mlesim-figure a[download]")
        assert len({link["download"] for link in links}) == len(page.select("figure.mlesim-figure")) > 0
        assert all(0 < len(pd.read_csv(site / "notebooks" / link["href"])) < 5000 for link in links)


@pytest.mark.browser
def test_copy_buttons_omit_prompts_and_outputs(page, site):
    page.goto((site / "manual/command_line.html").as_uri())
    page.evaluate("addEventListener('copy', event => window.copied = event.target.value)")
    page.locator("button.copybtn").first.click(force=True)
    assert {line.split()[0] for line in page.evaluate("window.copied").splitlines()} == {"mlesim"}
    page.goto((site / "notebooks/own_models.html").as_uri())
    expect(page.locator(".cell_input button.copybtn").first).to_be_attached()
    assert page.locator(".cell_output pre").count() > page.locator(".cell_output button.copybtn").count() == 0


@pytest.mark.browser
@pytest.mark.parametrize("name", ["own_models", "diagnostic_test"])
def test_copied_cells_run_as_a_script_and_print_the_outputs_of_the_page(page, site, name, tmp_path):
    page.goto((site / f"notebooks/{name}.html").as_uri())
    page.evaluate("copied = []; addEventListener('copy', event => copied.push(event.target.value))")
    for button in page.locator(".cell > .cell_input button.copybtn").all():
        button.click(force=True)
    command = [sys.executable, "-c", "\n".join(page.evaluate("copied"))]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True).stdout
    assert "Method: maxT" in printed
    assert printed.split() == " ".join(page.locator(".cell_output .stream pre").all_inner_texts()).split()


@pytest.mark.browser
def test_figures_keep_a_legible_width_on_a_phone(page, site):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((site / "notebooks/estimation.html").as_uri())
    image = page.locator("figure.mlesim-figure img").first
    assert image.bounding_box()["width"] >= 680
    image.click(position={"x": 50, "y": 50})
    assert image.bounding_box()["width"] < 375


@pytest.mark.browser
def test_search_finds_a_definition_and_no_hidden_code(browser, site):
    # Not the strict page fixture: from file://, the search logs an error for each excerpt that it cannot fetch.
    page = browser.new_page(offline=True)
    page.goto(f"{(site / 'search.html').as_uri()}?q=.632%2B")
    expect(page.locator("ul.search li a").first).to_have_attribute("href", re.compile("glossary"))
    assert "get_line_opt" not in (site / "searchindex.js").read_text(encoding="utf-8")
