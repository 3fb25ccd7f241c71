"""Keeps the built site small: pages share their embedded files, and unused libraries are removed."""

import base64
import hashlib
import re
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

_DIRECTORY = "_assets"
_MIN_SHARED_SCRIPT_LENGTH = 100_000
_DATA_URI = re.compile(r'(?<==")data:(?:image|text)/(png|csv);base64,([A-Za-z0-9+/=]+)(?=")')
# A module script cannot be loaded from file://, so only classic scripts are shared.
_CLASSIC_SCRIPT = re.compile(r"<script>(.*?)</script>", re.DOTALL)
_UNUSED_FILES = (
    "**/*.map",
    "locales",
    "mathjax/sre",
    "mathjax/input/*.js",
    "mathjax/input/mml",
    "mathjax/output/svg",
    "mathjax/output/**/*.js",
    *(f"mathjax/{name}*.js" for name in ("core", "mml-", "node-", "tex-chtml-", "tex-mml-", "tex-svg")),
)


def clear_assets(app: Sphinx) -> None:
    shutil.rmtree(Path(app.outdir, _DIRECTORY), ignore_errors=True)
    Path(app.outdir, _DIRECTORY).mkdir(parents=True)


def extract_assets(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Move images, CSV files and the table library out of the page, into files that are named by their content."""

    def write_asset(content: bytes, suffix: str) -> str:
        path = f"{_DIRECTORY}/{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"
        Path(app.outdir, path).write_bytes(content)
        return context["pathto"](path, resource=True)

    def replace_script(match: re.Match[str]) -> str:
        is_small = len(match[1]) < _MIN_SHARED_SCRIPT_LENGTH
        return match[0] if is_small else f'<script src="{write_asset(match[1].encode(), "js")}"></script>'

    if "body" in context:
        body = _DATA_URI.sub(lambda match: write_asset(base64.b64decode(match[2]), match[1]), context["body"])
        context["body"] = _CLASSIC_SCRIPT.sub(replace_script, body)


def remove_thebe_assets(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """The theme loads thebe from the network even when it is disabled."""
    for key in ("script_files", "css_files"):
        context[key][:] = [
            asset for asset in context[key] if "thebe" not in f"{asset.filename}{asset.attributes}".lower()
        ]


def remove_unused_files(app: Sphinx, error: Exception | None) -> None:
    for pattern in _UNUSED_FILES:
        for path in list(Path(app.outdir, "_static").glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", clear_assets)
    app.connect("html-page-context", extract_assets)
    app.connect("html-page-context", remove_thebe_assets, priority=900)
    app.connect("build-finished", remove_unused_files, priority=900)
    return {"parallel_read_safe": True}
