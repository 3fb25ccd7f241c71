import base64
import hashlib
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

import mlesim

NAMES = ["<script>alert(1)</script>", "$x^$ & 猫", "=1+1\x1b" + "long" * 40]


def save_and_parse(result, path, **options):
    result.save_report(path, **options)
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.mark.parametrize(
    ("function", "options", "reference"),
    [(mlesim.evaluate, {"comparator": NAMES[0]}, "Westphal"), (mlesim.rank_models, {}, "Hansen")],
)
def test_report_is_self_contained_and_keeps_names_as_text(function, options, reference, rng, tmp_path):
    result = function(None, dict(zip(NAMES, rng.random((3, 50)) < 0.8, strict=True)), **options)
    page = save_and_parse(result, tmp_path / "report.html")
    assert not page.select("script, link, [href]")
    assert [each.text for each in page.select(".mlesim-result p")] == result.statement.split("\n\n")
    assert len(page.select(".mlesim-result tbody tr")) == len(result.table)
    assert all(text in page.text for text in (NAMES[0], reference, "Tango, T.", mlesim.__version__, "alpha"))
    [image] = page.select("[src]")
    svg = ElementTree.fromstring(base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,")))
    assert NAMES[1] in "".join(svg.itertext())


def test_checksums_identify_the_input(root, tmp_path):
    source = root / "examples/test.csv"
    result, (labels, predictions) = mlesim.evaluate("label", source), mlesim.read_predictions(source, label="label")
    text = save_and_parse(result, tmp_path / "report.html", sources=[source]).text
    assert f"{hashlib.sha256(source.read_bytes()).hexdigest()} (test.csv)" in text
    assert mlesim.evaluate(list(labels), predictions.astype(str)).sample.checksum in text
    predictions.iloc[0, 0] = "B"
    assert mlesim.evaluate(labels, predictions).sample.checksum not in text


@pytest.mark.parametrize(("name", "message"), [("predictions.csv", "must end in .html"), ("a/b.html", "Cannot write")])
def test_invalid_path_is_rejected(name, message, tmp_path):
    with pytest.raises(mlesim.InputError, match=message):
        mlesim.evaluate(None, [1, 0]).save_report(tmp_path / name)
    assert not list(tmp_path.iterdir())
