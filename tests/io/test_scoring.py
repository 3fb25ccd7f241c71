import numpy as np
import pytest

import mlesim
from mlesim.io.loading import load_table


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,a\n1,1\n#N/A,0\n0,0\n", "'#N/A' in row 3"),
        ("label,a\nyes,yes\nNA,no\nno,no\n", "'NA' in row 3"),
        ("label,a\n(class),(class)\n1,1\n0,0\n", "in row 2"),
        ("label,a\ncat,cat\ndog,dog\nSource: run 3\n", "'Source: run 3' in row 4"),
        ("label,a\n1.5,1.4\n2.5,2.2\n0.1,0.1\n", "measurements"),
        ("label,a,notes\n1,1,\n0,0,\n", r"no answer in any row.*ignore=\['notes'\]"),
        ("label,a\n07,7\n7,7\n", "'7' where the label is '07'"),
        ("label;a\n1.250;1250\n3;3\n4;4\n", "'1250' where the label is '1.250'"),
    ],
)
def test_ambiguous_values_are_rejected(text, message, write_file):
    with pytest.raises(mlesim.InputError, match=message):
        load_table("label", write_file(text), missing="wrong")


def test_label_column_among_outcomes_is_rejected():
    with pytest.raises(mlesim.InputError, match="looks like the labels"):
        load_table(None, {"label": [1, 0], "a": [1, 1]})


@pytest.mark.parametrize("missing", ["error", "wrong"])
def test_none_and_na_can_be_classes(missing, write_file, read_counts):
    assert read_counts(write_file("label,a\nNA,NA\nNone,NA\nNone,None\n"), missing=missing) == {"a": 2}


def test_classes_resolve_letter_case(count_correct):
    labels, predictions = list("aAbb"), {"m": list("Aabb")}
    with pytest.raises(mlesim.InputError, match="differ only in case"):
        count_correct(labels, predictions)
    assert count_correct(labels, predictions, classes=["a", "A", "b"]) == {"m": 2}
    assert count_correct(labels, predictions, classes=["a", "b"]) == {"m": 4}


def test_numeric_codes_stay_distinct(count_correct):
    labels = ["2.1", "2.10", "3", "3"]
    table, _ = load_table(labels, {"m": ["2.1", "3", "2.10", "3.0"]})
    assert (table.class_names, table.correct.sum()) == (["2.1", "2.10", "3"], 2)
    assert count_correct(labels, {"m": ["2.10", "2.1", "3", "3"]}, classes=["2.1", "3"]) == {"m": 4}


def test_undeclared_value_is_rejected():
    with pytest.raises(mlesim.InputError, match="has 2 in the row with index 1, which is not in classes="):
        load_table([0, 1], {"m": [0, 2]}, classes=[0, 1])


@pytest.mark.parametrize("spelling", ["1,250,000", "1 250 000", "1'250'000", "1,250,000.00", "1.25e6"])
def test_grouped_digits_equal_the_number(spelling, count_correct):
    assert count_correct([spelling, "3"], {"m": [1_250_000, 3]}) == {"m": 2}


@pytest.mark.parametrize("correct_count", [0, 1, 30])
def test_open_ended_numbers_are_accepted_at_any_accuracy(correct_count, rng, count_correct):
    labels = rng.integers(1000, size=40)
    predicted = np.where(np.arange(40) < correct_count, labels, rng.integers(1000, 9000, size=40)).astype(float)
    predicted[-1] = 12.5
    assert count_correct(labels, {"m": predicted}) == {"m": correct_count}


def test_open_ended_text_is_accepted(count_correct):
    labels = [f"city {index}" for index in range(40)]
    predicted = [*map(str.upper, labels[:8]), *(f"town {index}" for index in range(31)), "42"]
    assert count_correct(labels, {"m": predicted}) == {"m": 8}


@pytest.mark.parametrize(
    "recode",
    [lambda x: x + 1, lambda x: np.arange(40), lambda x: x + 0.01 * np.arange(40), lambda x: [f"n{v}" for v in x]],
    ids=["shift", "row number", "regression", "text"],
)
def test_other_coding_of_open_ended_labels_is_rejected_unless_named(recode, rng, count_correct):
    labels = rng.integers(100, size=40)
    with pytest.raises(mlesim.InputError, match=r"ignore=\['m'\]"):
        count_correct(labels, {"m": recode(labels)})
    assert count_correct(labels, {"m": recode(labels)}, models=["m"])["m"] <= 1


def test_scattered_wrong_answers_are_accepted_and_a_misspelt_class_is_not(count_correct):
    labels = np.arange(200) % 10
    assert count_correct(labels, {"m": [17, 23, 40, *labels[3:]]}) == {"m": 197}
    with pytest.raises(mlesim.InputError, match="which no label has"):
        count_correct(labels, {"m": np.where(labels < 3, labels + 10, labels)})
