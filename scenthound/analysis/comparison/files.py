"""Writes a comparison as CSV, JSON and a plot."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import cycle, zip_longest
from pathlib import Path

import msgspec

from scenthound.analysis.comparison.measures import Comparison, Measures
from scenthound.store.folder import replace_file

_COLUMNS = [name for name in Measures.__struct_fields__ if name not in ("shared", "top", "curve")]
_LINES = ("-", "--", "-.", ":")


def write_files(comparison: Comparison, folder: Path) -> list[Path]:
    files = {
        "comparison.csv": _table(comparison),
        "curves.csv": _curves(comparison),
        "comparison.json": msgspec.json.format(msgspec.json.encode(comparison)) + b"\n",
        "comparison.png": _plot(comparison),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        replace_file(folder / name, content)
    return [folder / name for name in files]


def _table(comparison: Comparison) -> bytes:
    rows: list[list[object]] = [[*_COLUMNS, "top_shared_with_pagerank", "top_sites", "top_spam", "estimate"]]
    for row in comparison.orderings:
        values = [getattr(row, name) for name in _COLUMNS]
        values += [
            row.top.shared_with_pagerank,
            row.top.sites,
            row.top.spam,
            str(comparison.estimate).lower(),
        ]
        rows.append([round(value, 4) if isinstance(value, float) else value for value in values])
    return _csv(rows)


def _curves(comparison: Comparison) -> bytes:
    found = zip_longest(*(row.curve for row in comparison.orderings))
    header = ["fetched", *(row.ordering for row in comparison.orderings)]
    return _csv([header, *((fetched, *counts) for fetched, counts in enumerate(found, 1))])


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _plot(comparison: Comparison) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure((8, 4.8), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    # Line styles differ as well as colours, for print and for lines that lie on each other.
    lines = [
        axes.plot([0, *row.curve], style, linewidth=1.8)[0]
        for row, style in zip(comparison.orderings, cycle(_LINES))
    ]
    names = [f"{row.ordering} ({row.relevant:,})" for row in comparison.orderings]
    figure.legend(lines, names, loc="outside right upper", frameon=False)
    axes.set(
        title=f"Orderings with a budget of {comparison.budget:,} pages ({comparison.mode})",
        xlabel="Pages fetched",
        ylabel=f"Relevant pages found{' (an estimate)' if comparison.estimate else ''}",
        xlim=(0, max(1, *(len(row.curve) for row in comparison.orderings))),
        ylim=(0, 1.05 * max(1, *(row.relevant for row in comparison.orderings))),
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()
