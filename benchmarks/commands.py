"""The wall time of whole commands: start-up, a small evaluation and the book."""

import compileall
from collections.abc import Iterator

import numpy as np

from benchmarks.reading import run_python
from benchmarks.timing import Figure

_REPEAT_COUNT = 9
_COMMANDS = (
    ("-c", "import mlesim"),
    ("-m", "mlesim", "--help"),
    ("-m", "mlesim", "evaluate", "examples/test.csv", "--label", "label", "--benchmark", "0.9"),
    ("-c", "import pandas, scipy.special"),
)


def measure() -> Iterator[Figure]:
    # An installed package has bytecode, as the libraries do.
    compileall.compile_dir("mlesim", quiet=1)
    durations = [[run_python(*arguments)[0] for arguments in _COMMANDS] for _ in range(_REPEAT_COUNT)]
    import_seconds, help_seconds, evaluate_seconds, baseline_seconds = np.median(durations, axis=0)
    yield Figure("import mlesim", import_seconds, "s", "under 0.3")
    yield Figure("mlesim --help", help_seconds, "s", "under 0.3")
    subject = "mlesim evaluate on a small file, relative to importing pandas and scipy.special"
    yield Figure(subject, evaluate_seconds / baseline_seconds, "×", "at most 1.5")
    book_seconds, _ = run_python("-c", "from jupyter_book.cli.main import main; main()", "build", "book")
    yield Figure("The whole book from stored results", book_seconds, "s", "under 120")
