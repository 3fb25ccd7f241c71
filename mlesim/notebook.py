"""Rejects the book sources that `mlesim init` wrote before they had a version; they import this module."""

from typing import NoReturn

from mlesim.report.book_sources import OUTDATED_SOURCES_MESSAGE


def __getattr__(name: str) -> NoReturn:
    if name in {"Parameters", "Run", "open_run", "project_root", "start"}:
        # Sphinx and IPython print SystemExit without a traceback.
        raise SystemExit(OUTDATED_SOURCES_MESSAGE)
    raise AttributeError(name)
