"""A result as one self-contained HTML file."""

import base64
import hashlib
import html
import io
import platform
import warnings
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import rc_context

from mlesim import __version__
from mlesim.errors import InputError
from mlesim.io.reading import find_files
lazy from mlesim.api.results import Evaluation, Ranking

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
body, td { overflow-wrap: anywhere }
h2 { font-size: 1.2rem; margin-top: 2rem; break-after: avoid }
.mlesim-result { overflow-x: auto }
table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums }
th, td { padding: 0.2rem 0.6rem; border-bottom: 1px solid #ccc; text-align: left }
th, .mlesim-result td + td { white-space: nowrap }
.mlesim-result :is(th, td):not(:first-child) { text-align: right }
td:first-child { min-width: 8em }
tr, img, li { break-inside: avoid }
img { max-width: 100% }
@media print {
  body { margin: 0; max-width: none; font-size: 10.5pt }
  table { font-size: 8pt }
  th, td { padding: 0.1rem 0.3rem }
  .mlesim-result { overflow-x: visible }
  img { max-height: 230mm }
}
"""
_REFERENCES = {
    "maxT": "Westphal, M. and Brannath, W. (2019). Improving model selection by employing the test data. PMLR 97.",
    "Clopper–Pearson": "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits illustrated "
    "in the case of the binomial. Biometrika 26.",
    "Tango": "Tango, T. (1998). Equivalence test and confidence interval for the difference in proportions for the "
    "paired-sample design. Statistics in Medicine 17.",
    "both measures": "Westphal, M., Zapf, A. and Brannath, W. (2022). A multiple testing framework for diagnostic "
    "accuracy studies with co-primary endpoints. Statistics in Medicine 41.",
    "all pairs": "Mogstad, M., Romano, J. P., Shaikh, A. M. and Wilhelm, D. (2024). Inference for ranks with "
    "applications to mobility across neighbourhoods and academic achievement across countries. Review of Economic "
    "Studies 91.",
    "model confidence set": "Hansen, P. R., Lunde, A. and Nason, J. M. (2011). The model confidence set. "
    "Econometrica 79.",
}


def save_document(
    result: Evaluation | Ranking, path: str | PathLike[str], sources: Sequence[str | PathLike[str]]
) -> None:
    path = validate_report_path(path)
    description, title = result.describe(), f"Model {type(result).__name__.lower()}"
    # The last paragraph states the method, and contains no text of the user's.
    references = [text for key, text in _REFERENCES.items() if key in description.paragraphs[-1]]
    references.append("The mlesim book, chapter “Does the guarantee hold?”, states the bounds and their error rates.")
    sample = {"rows": result.sample.row_count, "groups": result.sample.group_count, "models": len(result.table)}
    checksums = {"SHA-256 of the parsed table": result.sample.checksum}
    for index, source in enumerate(find_files(sources) if sources else [], 1):
        with source.open("rb") as stream:
            checksums[f"SHA-256 of file {index}"] = (
                f"{hashlib.file_digest(stream, 'sha256').hexdigest()} ({source.name})"
            )
    versions = {"mlesim": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "scipy", "pandas")}
    sections = {
        "Result": description.to_html(),
        "Plot": f'<img alt="The intervals of the table above." src="data:image/svg+xml;base64,{_render_plot(result)}">',
        "References for the method": f"<ul>{''.join(f'<li>{text}</li>' for text in references)}</ul>",
        "Settings": _format_table(result.settings),
        "Input": _format_table(sample | checksums),
        "Versions": _format_table(versions),
    }
    body = "\n".join(f"<h2>{heading}</h2>\n{content}" for heading, content in sections.items())
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    page = (
        f'<!doctype html>\n<html lang="en">{head}<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>\n{body}'
    )
    try:
        path.write_bytes(f"{page}\n</html>\n".encode(errors="replace"))
    except OSError as error:
        raise InputError(f"Cannot write the report to {path}: {error.strerror}.") from None


def validate_report_path(path: str | PathLike[str]) -> Path:
    """The suffix prevents a report from overwriting a table of predictions."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's path must end in .html; got {str(path)!r}.")
    return Path(path).expanduser()


def _format_table(values: Mapping[str, object]) -> str:
    rows = (
        f"<tr><th>{key}</th><td>{html.escape(str(value))}</td></tr>"
        for key, value in values.items()
        if value is not None
    )
    return f"<table>{''.join(rows)}</table>"


def _render_plot(result: Evaluation | Ranking) -> str:
    """The plot as base64 SVG. Its text stays text, so that the browser supplies the glyphs of any script."""
    output = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mlesim"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(result.get_plot_size(), layout="constrained")
        axes: Axes = figure.subplots()
        result.plot(axes)
        figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})
    return base64.b64encode(output.getvalue()).decode()
