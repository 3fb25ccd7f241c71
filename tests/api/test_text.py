import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import mlesim

LABELS, ALWAYS_NO = ["yes"] * 80 + ["no"] * 920, {"constant": ["no"] * 1000}


@pytest.mark.parametrize("function", [mlesim.evaluate, mlesim.plan])
@pytest.mark.parametrize(("benchmark", "expected"), [(0.85, True), (0.92, True), (0.921, False)])
def test_decision_sentence_names_majority_class_that_meets_benchmark(function, benchmark, expected):
    sentences = re.split(r"\.\s", function(LABELS, ALWAYS_NO, benchmark=benchmark).statement)
    [decision] = [sentence for sentence in sentences if f"exceeds {benchmark}" in sentence]
    assert ("majority class (no) meets that benchmark too, with 0.920" in decision) == expected


@pytest.mark.parametrize("expected", ["(no) would score 0.920", "yes: 0 of 80", "independent", "fixed before"])
def test_statement_reports_classes_and_conditions(expected):
    assert expected in mlesim.evaluate(LABELS, ALWAYS_NO, benchmark=0.8).statement


@pytest.mark.parametrize("function", [mlesim.evaluate, mlesim.plan])
def test_missing_answers_are_counted(function):
    result = function(LABELS, {"a": LABELS[:-3] + [None] * 3}, benchmark=0.95, missing="wrong")
    assert "3 missing answers counted as wrong (a: 3)" in result.statement
    assert result.to_dict()["missing"] == {"a": 3}


def test_model_names_are_escaped():
    names = ["<script>alert(1)</script>", "=1+1\x1b", r"$\broken$"]
    result = mlesim.evaluate(None, dict.fromkeys(names, np.arange(100) < 90), comparator=names[0])
    assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()
    assert "\x1b" not in repr(result)


def test_plot_does_not_parse_model_names_as_math():
    result, figure = mlesim.evaluate(None, dict.fromkeys(["=1+1", r"$\broken$"], np.arange(100) < 90)), Figure()
    labels = result.plot(figure.subplots()).get_yticklabels()
    figure.draw_without_rendering()
    assert [label.get_text() for label in labels] == [r"$\broken$ (final)", "=1+1"]
