import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from mlesim.report.book_sources import copy_book_sources


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A directory from `mlesim init`, as the working directory. sys.path is restored afterwards."""
    copy_book_sources(tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path / "project"


@pytest.fixture(scope="session")
def build_environment(root):
    """The environment of a build on the first 24 stored instances."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MLESIM_")}
    return inherited | {"MLESIM_DATA_DIR": str(root / "data"), "MLESIM_SUBSET_SIZE": "24"}


@pytest.fixture(scope="session")
def run_jupyter_book(build_environment):
    def run(project):
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "book"]
        return subprocess.run(
            command, cwd=project, env=build_environment, capture_output=True, encoding="utf-8", errors="replace"
        )

    return run


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM_PATH") or next(filter(None, map(shutil.which, names)), None)
    if path is None:
        abort_test = pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip
        abort_test("Chromium not found: add it to PATH, or set CHROMIUM_PATH, to run the browser tests")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """An offline page. A script error or a network request fails the test."""
    errors = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith("http") and errors.append(request.url))
        yield page
    assert errors == []
