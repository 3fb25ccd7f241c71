import csv
import gzip
import io
import json
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlesim
from mlesim.io import limits
from mlesim.io.loading import load_table

CLEAN = (Path(__file__).parent.parent / "inputs/clean.csv").read_text(encoding="utf-8")
HEADER, BODY = CLEAN.split("\n", 1)
CLEAN_FRAME = pl.read_csv(CLEAN.encode())
EXPECTED = {"boosting": 37, "forest": 39, "régression": 39}
VARIANTS = {
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "separator line": ("sep=;\n" + CLEAN.replace(",", ";")).encode("utf-8-sig"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": '"' + CLEAN.rstrip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "aligned with spaces": " " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "title with the label's name": '"Two\nlines"\nTarget:,label\n\n' + CLEAN,
    "title with a quote": 'Results of the 12" run\n' + CLEAN,
    "write.table": "\n".join([HEADER, *(f'"{n}",{row}' for n, row in enumerate(BODY.split(), 1))]).replace(",", " "),
    "numpy floats": HEADER + "\n" + BODY.replace("0", "0.000e+00").replace("1", "1.000e+00"),
    "three decimals after a comma": (HEADER + "\n" + BODY.replace("0", "0.000").replace("1", "1.000", 50))
    .replace(",", ";")
    .replace(".", ","),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": CLEAN_FRAME.write_ndjson(),
    "gzipped json lines": gzip.compress(CLEAN_FRAME.write_ndjson().encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_matches_clean_table(variant, write_file, read_counts):
    assert read_counts(write_file(VARIANTS[variant])) == EXPECTED


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Float32, pl.Boolean, pl.String])
def test_parquet_matches_clean_table(dtype, tmp_path, read_counts):
    frame = CLEAN_FRAME.with_columns(pl.col("forest").cast(dtype), tokens=[1, 2]).with_row_index("__index_level_0__")
    frame.write_parquet(tmp_path / "table[1].parquet")
    assert read_counts(tmp_path / "table[1].parquet", ignore=["tokens"]) == EXPECTED
    with pytest.raises(mlesim.InputError, match=r"ignore=\['tokens'\]"):
        read_counts(tmp_path / "table[1].parquet")


@pytest.mark.parametrize(
    ("classes", "encoding"),
    [
        (("猫", "狗"), "utf-8"),
        (("✓", "≥5"), "utf-8"),
        (("bénigne", "tumeur très évoluée"), "cp1252"),
        (("здоров", "болен"), "cp1251"),
    ],
)
def test_encoding_is_detected(classes, encoding, write_file):
    text = "label,a\n" + "{0},{0}\n{1},{0}\n".format(*classes) * 20
    assert load_table("label", write_file(text.encode(encoding)))[0].class_names == sorted(classes)


def test_encoding_overrides_detection(write_file, read_counts):
    path = write_file(CLEAN.encode("cp1252"))
    assert read_counts(path, encoding="cp1252") == EXPECTED
    for encoding in ("utf-8", "unknown"):
        with pytest.raises(mlesim.InputError, match=r"Cannot decode.*encoding="):
            read_counts(path, encoding=encoding)


def test_utf8_after_a_long_ascii_prefix_is_preserved(write_file):
    path = write_file("label,a\n" + "dog,dog\n" * 50_000 + "猫,猫\n")
    assert load_table("label", path)[0].class_names == ["dog", "猫"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Scores\n\na;b\n1;FALSE\nright;1\n", {"a": 2, "b": 1}),
        ("a,200\n1,0\n0,１\n1,1\n", {"200": 2, "a": 2}),
        ("a,200\n1,0\n0,1\n", {"200": 1, "a": 1}),
        ("my model\n1\n0\n1\n\n", {"my model": 2}),
        (",a,b\n0,1,0\n1,1,1\n2,0,1\n", {"a": 2, "b": 2}),
        ("0,1,2\n1,0,0\n0,0,1\n1,1,1\n", {"0": 2, "1": 1, "2": 2}),
        ("c,i\n1,0\n0,1\n1,0\n", {"c": 2, "i": 1}),
        ("a,b,c\nC,I,N\nI,C,C\nC,C,I\n", {"a": 2, "b": 2, "c": 1}),
    ],
)
def test_header_is_found_above_outcomes(text, expected, write_file, read_counts):
    assert read_counts(write_file(text), label=None) == expected


def test_data_row_with_the_label_name_is_not_the_header(write_file, read_counts):
    assert read_counts(write_file(",label,a\n0,icon,icon\n1,label,label\n2,icon,label\n")) == {"a": 2}


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        ("", "label", "empty"),
        ("label,a\n", "label", "no rows"),
        ("truth,a\n1,1\n", "label", r"no column 'label'.*'truth'"),
        ("label,a,a\n1,1,0\n", "label", "'a' appears 2 times"),
        ("label,a,label\n1,1,1\n", "label", "'label' appears 2 times"),
        ("label,a\n1,1\n0,0,1\n", "label", "no name, and a value in row 3"),
        ("label,a\n1,1,0\n0,0,1\n", "label", "no name"),
        pytest.param(
            "label,a\n" + "1,1\n" * 300 + "0,0,1\n", "label", "no name, and a value in row 302", id="late long row"
        ),
        ('label,a\n1,"1\n0,0\n', "label", "'\"1' in row 2"),
        ("label,a\n1,1\nlabel,a\n0,0\n", "label", "repeats its header in row 3"),
        ("1,0\n1,1\n0,1\n", None, "no header"),
        ("a\n1\n\n0\n", None, "row 3"),
        ("a\nNA\n1\n0\n", None, "row 2"),
        ('{"label": 1, "a": 1}\n{"label": 1, "a"\n', "label", "Cannot read .* as a table"),
        ('{"label": 1, "a": 1}\n[1]\n', "label", "not a JSON object"),
        (b"PAR1 truncated", "label", "Cannot read .* as a table"),
        (b"PK\x03\x04 truncated", "label", "Cannot read .* as a table"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "label", "truncated|ended before"),
        (bytes(range(256)), "label", "Cannot decode"),
    ],
)
def test_malformed_file_is_rejected(content, label, message, write_file):
    with pytest.raises(mlesim.InputError, match=message):
        load_table(label, write_file(content))


def test_absent_file_is_rejected(tmp_path):
    with pytest.raises(mlesim.InputError, match=r"Cannot read .*absent.csv"):
        load_table("label", tmp_path / "absent.csv")


def test_empty_row_among_missing_answers_is_an_unanswered_item(write_file):
    table, _ = load_table(None, write_file("a,b\n1,1\n,\n1,\n0,1\n,\n"), missing="wrong")
    assert (len(table.correct), table.missing_counts.tolist()) == (4, [1, 2])


@pytest.mark.parametrize("texts", [('"Well', '12" pipe'), ('5" nail', "x"), ('"a" or "b"', '"'), ('"open', "x")])
def test_stray_quote_is_literal_text(texts, write_file, read_counts):
    rows = [f"{text}\t1\t1\n" for text in ("x", texts[0], "x", "x", texts[1], "x")]
    assert read_counts(write_file("text\tlabel\ta\n" + "".join(rows)), ignore=["text"]) == {"a": 6}


@pytest.mark.parametrize("template", ["{},1,1\n", "1,{},1\n", "1,1,{}\n"])
def test_quotes_that_enclose_rows_are_rejected(template, write_file, read_counts):
    header = template.format("text").replace("1", "label", 1).replace("1", "a")
    rows = "".join(map(template.format, ["x", '"Well', "y", '12"', "z"]))
    with pytest.raises(mlesim.InputError, match=r"quote in row 3.*joins 3 rows"):
        read_counts(write_file(header + rows), ignore=["text"])


def test_multiline_and_long_cells_are_accepted(write_file, read_counts):
    text = f'text,label,a\n"Well, yes, but\nno",1,1\n"{"word, " * 50_000}",0,0\n"say ""no""\n\n",0,1\n'
    assert read_counts(write_file(text), ignore=["text"]) == {"a": 2}


def test_json_lines_with_irregular_fields(write_file, read_counts):
    records = [
        {"doc": {"x": [1, "a"]}, "label": 1, "a": True},
        {"doc": "text", "a": float("nan"), "label": "0", "b": 0},
        {"doc": [[1.5]], "label": 0.0, "a": 0, "b": 0},
    ]
    path = write_file("\n".join(map(json.dumps, records)))
    assert read_counts(path, ignore=["doc"], missing="wrong") == {"a": 2, "b": 2}


def format_wide_table(model_count):
    rows = [["label", *(f"m{index}" for index in range(model_count))], ["1"] * (model_count + 1)]
    return "".join(",".join(row) + "\n" for row in [*rows, ["0"] + ["1"] * model_count])


@pytest.mark.slow
def test_model_limit_excludes_the_label_and_unselected_columns(write_file, read_counts):
    assert len(read_counts(write_file(format_wide_table(1000)))) == 1000
    assert read_counts(write_file(format_wide_table(12_000)), models=["m7", "m11999"]) == {"m7": 1, "m11999": 1}


def test_limits_apply_before_parsing(write_file, read_counts, monkeypatch, tmp_path):
    pl.select(label=pl.zeros(limits.MAX_ROWS + 1, pl.Int8)).write_parquet(tmp_path / "rows.parquet")
    monkeypatch.delattr(pl, "read_csv")
    stated_size = (limits.MAX_UNPACKED_GZIP_BYTES + 1).to_bytes(4, "little")
    for content, message in [
        (format_wide_table(1001), "1,001 models; the limit is 1,000"),
        (format_wide_table(20_000), "columns; the limit is 16,384"),
        (b"label,a\n" + b"\n" * 11_000_000, "10,000,000 rows"),
        (format_wide_table(900) + "\n" * 2_000_000, "cells; the limit"),
        (gzip.compress(b"label,a\n")[:-4] + stated_size, "bytes unpacked"),
        ((tmp_path / "rows.parquet").read_bytes(), "10,000,001 rows"),
    ]:
        with pytest.raises(mlesim.InputError, match=message):
            read_counts(write_file(content))


def test_gzip_limit_covers_all_members(write_file, read_counts, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_GZIP_BYTES", 1000)
    with pytest.raises(mlesim.InputError, match="or more bytes unpacked"):
        read_counts(write_file(gzip.compress(CLEAN.encode()) * 5))


@given(
    st.lists(st.tuples(st.text('ab ,;\t"\n', max_size=6), st.booleans(), st.booleans()), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_writer_output_round_trips(tmp_path_factory, rows, separator, quoting):
    stream, path = io.StringIO(), tmp_path_factory.getbasetemp() / "round_trip.csv"
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([("text", "label", "a"), *rows])
    path.write_bytes(stream.getvalue().encode())
    table, _ = load_table("label", path, models=["a"], classes=[0, 1])
    assert table.correct[:, 0].tolist() == [label == prediction for _, label, prediction in rows]


FRAGMENTS = st.sampled_from(
    [*b'label a id 1 0 C 1.5 , , ; " {" ":1} NA \xff\xfe'.split(), b"\t", b"\n", b"\n", b"\r", b" ", b"label,a\n"]
)


@given(
    st.lists(FRAGMENTS | st.binary(max_size=2), max_size=30),
    st.sampled_from(["label", None]),
    st.sampled_from([{}, {"model_column": "a"}, {"item_column": "a"}, {"ignore": ["a"]}]),
)
def test_arbitrary_bytes_give_a_table_or_input_error(tmp_path_factory, fragments, label, options):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(b"".join(fragments))
    with suppress(mlesim.InputError):
        table, _ = load_table(*mlesim.read_predictions(path, label=label, **options), missing="wrong")
        assert table.correct.size >= 1
