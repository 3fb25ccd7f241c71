import csv

import pandas as pd
import pytest
from playwright.sync_api import expect

from mlesim.report import tables

pytestmark = [pytest.mark.slow, pytest.mark.browser]


@pytest.fixture
def download_table(page, tmp_path, monkeypatch):
    """Open a table in the browser, and return the rows of its CSV download."""
    outputs = []
    for target in ("IPython.display.display", "mlesim.report.tables.display"):
        monkeypatch.setattr(target, lambda output: outputs.append(output.data))
    tables._load_library.cache_clear()

    def download(summary, columns):
        tables.display_table(pd.DataFrame(summary), columns, "A table")
        (tmp_path / "table.html").write_text("<meta charset=utf-8>" + "".join(outputs), encoding="utf-8")
        page.goto((tmp_path / "table.html").as_uri())
        with page.expect_download() as event:
            page.get_by_text("Download CSV").click()
        return list(csv.reader(event.value.path().read_text(encoding="utf-8-sig").splitlines()))

    return download


def test_markup_and_formulas_are_escaped(page, download_table):
    names = ["<img src=x onerror=alert(1)>", "=1+1", "+x", "-x", "@x", "a & b"]
    rows = download_table({"rule": names, "gain": -1.5}, ["rule", "gain"])
    expect(page.locator(".dataTable tbody td:first-child")).to_have_text(names)
    assert rows[1:] == [[name, "-1.5"] for name in (names[0], "'=1+1", "'+x", "'-x", "'@x", "a & b")]


def test_standard_error_is_inline_on_the_page_and_a_column_in_the_download(page, download_table):
    rows = download_table({"gain": [0.1234, -0.0001, -2.8123, 0.5], "gain_se": [0.004, 0.002, 1.62, None]}, ["gain"])
    expect(page.locator(".dataTable tbody td")).to_have_text(["0.123 ± 0.004", "0.000 ± 0.002", "−2.8 ± 1.6", "0.500"])
    assert rows[:2] == [["Gain (points)", "Gain (points): standard error"], ["0.123", "0.004"]]


def test_download_preserves_small_p_values_and_header_click_sorts(page, download_table):
    assert download_table({"p_value": [0.5, 1.234e-9]}, ["p_value"])[1:] == [["0.5"], ["1.23e-9"]]
    page.locator(".dataTable thead .dt-column-title").first.click()
    expect(page.locator(".dataTable tbody td")).to_have_text(["< 0.0001", "0.5000"])


@pytest.mark.parametrize(
    ("column", "text", "expected"), [(0, "8,000", "8000"), (1, "−0.09", "400"), (1, "0.5", "8000")]
)
def test_filter_takes_numbers_as_the_book_prints_them(page, download_table, column, text, expected):
    download_table({"n_eval": [8, 400, 8000], "gain": [0.09, -0.09, 0.5]}, ["n_eval", "gain"])
    page.locator(".dataTable thead th .dtcc-button_dropdown").nth(column).click()
    page.locator(".dtcc-dropdown input").first.press_sequentially(text)
    expect(page.locator(".dataTable tbody td:first-child")).to_have_text([expected])


def test_small_standard_error_is_not_rounded_to_zero(page, download_table):
    download_table({"gain": [3.21, 4.12, 2.24], "gain_se": [1.2, 2.1, 0.4]}, ["gain"])
    expect(page.locator(".dataTable tbody td")).to_have_text(["3 ± 1", "4 ± 2", "2.2 ± 0.4"])
