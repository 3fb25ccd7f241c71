import pytest

from mlesim.cli.messages import translate_keywords
from mlesim.cli.own_models import evaluate


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass ignore=['my model'].", "Pass --ignore 'my model'."),
        ('Pass ignore=["Bob\'s", 3].', "Pass --ignore 'Bob'\"'\"'s' --ignore 3."),
        (r"Pass ignore=['\x1b[2J'].", r"Pass --ignore '\x1b[2J'."),
        ("Pass read_predictions(item_column='a, b)', value_column=...).", "Pass --item-column 'a, b)' --value-column."),
        ("Pass read_predictions(allow_repeats=True).", "Pass --allow-repeats."),
        ("alpha must be a number; the benchmark is 0.9.", "--alpha must be a number; the benchmark is 0.9."),
        ("Column 'depth=3' has no label.", "Column 'depth=3' has no label."),
        ("Column 'ridge alpha=0.1' has no value.", "Column 'ridge alpha=0.1' has no value."),
        ("Pass ignore=['method=svm'].", "Pass --ignore method=svm."),
    ],
)
def test_translate_keywords(message, expected):
    assert translate_keywords(message, evaluate) == expected
