import zipfile

import openpyxl
import pytest

import mlesim
from mlesim.io import files, limits


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for name, prediction in {"first": 1, "second": 0}.items():
        sheet = book.create_sheet(name)
        for row in (["Results"], [], [None, "label", "a"], [None, 1, prediction], [None, 0, False]):
            sheet.append(row)
    return book


@pytest.fixture
def read_book(book, tmp_path, read_counts):
    def read(**options):
        book.save(tmp_path / "book.xlsx")
        return read_counts(tmp_path / "book.xlsx", **options)

    return read


def test_several_tables_require_a_sheet(read_book):
    with pytest.raises(mlesim.InputError, match=r"'first', 'second'.*sheet="):
        read_book()
    with pytest.raises(mlesim.InputError, match=r"no sheet 'third'.*The sheets are"):
        read_book(sheet="third")
    assert read_book(sheet="Second") == {"a": 1}


def test_hidden_sheet_is_read_only_by_name(book, read_book):
    book["second"].sheet_state = "hidden"
    assert (read_book(), read_book(sheet="second")) == ({"a": 2}, {"a": 1})


def test_uncalculated_formulas_are_rejected_in_the_selected_sheet_only(book, read_book):
    book["second"].append([None, "=B4", "=C4"])
    assert read_book(sheet="first") == {"a": 2}
    with pytest.raises(mlesim.InputError, match="rows 6 to 6 hold formulas with no saved value"):
        read_book(sheet="second")


def test_calculated_formulas_are_read(inputs, tmp_path):
    with (
        zipfile.ZipFile(inputs / "reported/uncalculated_formulas.xlsx") as source,
        zipfile.ZipFile(tmp_path / "book.xlsx", "w") as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<v />", b"<v>1</v>"))
    labels, _ = mlesim.read_predictions(tmp_path / "book.xlsx", label="label")
    assert (len(labels), labels.loc[32:].tolist()) == (40, ["1"] * 10)


def test_error_cell_is_reported_with_its_sheet_row(book, read_book):
    book["first"]["C5"] = "#DIV/0!"
    with pytest.raises(mlesim.InputError, match=r"'#DIV/0!'\) in row 5"):
        read_book(sheet="first")


def test_distant_value_is_rejected(book, read_book):
    book["first"]["XFD1048576"] = 1
    with pytest.raises(mlesim.InputError, match="limit"):
        read_book(sheet="first")


def test_unpacked_size_is_checked_before_parsing(read_book, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_WORKBOOK_BYTES", 1000)
    monkeypatch.delattr(files, "CalamineWorkbook")
    with pytest.raises(mlesim.InputError, match="bytes when unpacked; the limit is 1,000"):
        read_book()
