"""`scenthound report`: a crawl's report as one HTML file, and its plots beside it."""

import argparse
from pathlib import Path

from scenthound.cli.analyze import add_analysis_arguments
from scenthound.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_analysis_arguments(parser)
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="the file to write (default: report.html in DIR)"
    )
    parser.add_argument(
        "--plots",
        choices=("svg", "png", "none"),
        default="svg",
        help="also save the plots in this format, in a folder beside the file (default: svg)",
    )
    parser.add_argument("--json", action="store_true", help="print the written files' paths as JSON")


def run(arguments: argparse.Namespace) -> int:
    from scenthound.cli.printing import print_json
    from scenthound.store.catalogue import Catalogue

    out: Path = arguments.out or Path(arguments.folders[0])
    with Catalogue(arguments.folders) as catalogue:
        from scenthound.analysis.decay import analyze
        from scenthound.analysis.plots import render
        from scenthound.analysis.report import PLOTS, build_report
        from scenthound.api.overview import read_overview

        if out.is_dir():
            out /= "report.html"
        if not out.parent.is_dir():
            raise UsageError(f"--out {out}: there is no folder {out.parent}")
        analysis = analyze(catalogue, arguments.sources, arguments.labels, arguments.max_depth)
        report = build_report(catalogue, analysis, read_overview(list(map(Path, arguments.folders))))
    out.write_text(report.html, encoding="utf-8", errors="replace")

    folder, saved = out.with_name(f"{out.stem}-plots"), []
    for name in PLOTS if arguments.plots != "none" else ():
        path = folder / f"{name}.{arguments.plots}"
        if name in report.figures:
            folder.mkdir(exist_ok=True)
            path.write_bytes(render(report.figures[name], arguments.plots))
            saved.append(str(path))
        else:
            path.unlink(missing_ok=True)  # an earlier report's plot would pass for this one's
    if arguments.json:
        print_json({"report": str(out), "plots": saved})
    else:
        print(f"Wrote {out}" + (f", and its plots to {folder}" if saved else ""))
    return 0
