"""Tables that sort, filter and download, with digits that stop where the Monte Carlo error starts."""

import html
import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import itables
import pandas as pd
from IPython.display import HTML, display
from itables import JavascriptFunction

from mlesim.analysis.monte_carlo import count_decimals
from mlesim.report.style import get_label
from mlesim.report.text import create_file_name

_MIN_P_VALUE = 0.0001
# Unescape a cell's HTML, and quote a leading =, +, - or @ to prevent formula injection in spreadsheets.
_FORMAT_CSV_CELL = JavascriptFunction(r"""function (cell) {
    if (typeof cell !== "string") return Number.isFinite(cell) ? cell : "";
    const text = new DOMParser().parseFromString(cell, "text/html").body.textContent;
    return /^\s*[=+\-@]/.test(text) ? "'" + text : text;
}""")

# itables restricts sorting to the icon, and its number filters take neither "8,000" nor "−0.09".
_ADD_HEADER_HANDLERS = JavascriptFunction(r"""function (row) {
    window.normaliseNumberFilter ??= ({target: input}) => {
        if (!input.matches?.(".dtcc-searchNumber input")) return;
        input.inputMode = "text";  // A phone's numeric keypad has no minus sign.
        const text = input.value.replace("−", "-").replace(/^(-?[1-9]\d*),(\d{3})/, "$1$2");
        if (text !== input.value) input.value = text;
    };
    for (const type of ["focus", "input"]) document.addEventListener(type, normaliseNumberFilter, {capture: true});
    row.onclick = event =>
        event.target.closest(".dt-column-title")?.parentNode.querySelector(".dtcc-button_order").click();
}""")


@cache
def _load_library() -> None:
    itables.init_notebook_mode(all_interactive=False, connected=False)


def display_table(
    summary: pd.DataFrame,
    columns: Sequence[str],
    caption: str,
    *,
    headers: Mapping[str, str] | None = None,
    bars: Sequence[str] = (),
    digits: Mapping[str, int] | None = None,
) -> None:
    """Display ``columns`` of ``summary``. A column ``x`` is shown with its standard error if ``x_se`` exists."""
    table: list[pd.Series] = []
    definitions: list[dict[str, Any]] = []
    for name in columns:
        base, index, has_error = name.removesuffix("_lower").removesuffix("_upper"), len(table), f"{name}_se" in summary
        titles = {f"{base}_lower": "95% lower", f"{base}_upper": "95% upper", **(headers or {})}
        header, floor = titles.get(name, get_label(name)), _MIN_P_VALUE if name == "p_value" else None
        decimals = count_decimals(summary[f"{base}_se"].median()) if f"{base}_se" in summary else 4 if floor else 3
        decimals = (digits or {}).get(name, decimals)
        errors = summary[f"{name}_se"] if has_error else pd.Series(dtype=float)
        # A standard error far below the column's median needs more decimals, or it would be shown as 0.
        max_decimals = max(decimals, count_decimals(errors[errors > 0].min())) if (errors > 0).any() else decimals
        table.append(values := _prepare_column(summary[name], None if floor else max_decimals).rename(header))
        if pd.api.types.is_float_dtype(values):
            renderer = _make_number_renderer(decimals, floor, index + 1 if has_error else None)
            definitions.append({"targets": index, "render": renderer})
        if name in bars:
            definitions.append({"targets": index, "createdCell": _make_bar_renderer(values.min(), values.max())})
        if has_error:
            # The standard error is rendered in the estimate's cell, and is a separate column only in the CSV.
            definitions.append({"targets": index + 1, "visible": False})
            table.append(_prepare_column(errors, max_decimals).rename(f"{header}: standard error"))
    _load_library()
    export = {"orthogonal": "export", "format": {"body": _FORMAT_CSV_CELL, "header": _FORMAT_CSV_CELL}}
    button = {"extend": "csvHtml5", "text": "Download CSV", "bom": True, "footer": False}
    markup = itables.to_html_datatable(
        pd.concat(table, axis=1),
        connected=False,
        showIndex=False,
        maxBytes=0,
        paging=False,
        autoWidth=False,
        format_floats_in_python=False,
        display_logo_when_loading=False,
        classes="display compact",
        style="width:100%",
        columnDefs=definitions,
        columnControl=["order", "searchDropdown"],
        ordering={"indicators": False},
        headerCallback=_ADD_HEADER_HANDLERS,
        buttons=[button | {"filename": create_file_name(caption), "exportOptions": export}],
        layout={"topStart": None, "topEnd": None, "bottomStart": "info", "bottomEnd": "buttons"},
    )
    classes = "mlesim-table tex2jax_ignore mathjax_ignore"
    display(HTML(f'<figure class="{classes}"><figcaption>{html.escape(caption)}</figcaption>{markup}</figure>'))


def _prepare_column(values: pd.Series, decimals: int | None) -> pd.Series:
    """With ``decimals=None``, floats keep three significant digits, however small they are."""
    if pd.api.types.is_bool_dtype(values):
        return values.map({True: "yes", False: "no"})
    if pd.api.types.is_float_dtype(values):
        if decimals is None:
            return values.map(lambda value: float(f"{value:.3g}"))
        # Adding 0.0 turns −0.0 into 0.0.
        return values.map(partial(round, ndigits=decimals)) + 0.0
    return values if pd.api.types.is_numeric_dtype(values) else values.astype(str)


def _make_number_renderer(decimals: int, floor: float | None, error_column: int | None) -> JavascriptFunction:
    """Render ``decimals`` decimals, or as many as give the row's standard error one or two significant digits."""
    return JavascriptFunction(f"""function (value, purpose, row) {{
        const floor = {json.dumps(floor)}, error = row[{json.dumps(error_column)}];
        if (purpose !== "display") return value;
        if (!Number.isFinite(value)) return "–";
        if (floor && value < floor) return "&lt;&nbsp;" + floor;
        const first = -Math.floor(Math.log10(error));
        const decimals = error > 0 ? Math.max(0, first, Math.min({decimals}, first + 1)) : {decimals};
        const text = number => Number(number.toFixed(decimals)).toFixed(decimals).replace("-", "−");
        return text(value) + (Number.isFinite(error) ? "&nbsp;±&nbsp;" + text(error) : "");
    }}""")


def _make_bar_renderer(minimum: float, maximum: float) -> JavascriptFunction:
    """Render a background bar from zero to the cell's value, on a scale that spans ``minimum`` and ``maximum``."""
    low = min(0.0, minimum)
    span = (max(0.0, maximum) - low) or 1.0
    return JavascriptFunction(f"""function (cell, value) {{
        const [from, to] = [Math.min(0, value), Math.max(0, value)].map(end => 100 * (end - ({low})) / {span});
        cell.style.backgroundImage =
            `linear-gradient(90deg, transparent ${{from}}%, #56b4e955 ${{from}}% ${{to}}%, transparent ${{to}}%)`;
    }}""")
