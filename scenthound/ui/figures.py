"""The live view's figures that come from the stored pages, and so take time to work out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scenthound.analysis.summary import Summariser, Summary
from scenthound.signals.site_score import RankedSite
from scenthound.signals.stored_evidence import rank_sites
from scenthound.store.catalogue import Catalogue
from scenthound.store.judged import judging_count
from scenthound.store.visits import last_indexed

PLOTS = ("harvest", "decay")


class Figures(NamedTuple):
    """The live view's figures for one state of the catalogue, and the plots drawn from them so far."""

    version: int
    summary: Summary
    sites: list[RankedSite]
    drawn: dict[str, bytes | None]

    def plot(self, name: str) -> bytes | None:
        """An SVG file; None if there is nothing to draw."""
        from scenthound.analysis import plots

        if name not in self.drawn:
            summary = self.summary
            figure = (
                plots.harvest_plot(summary.harvest) if name == "harvest" else plots.depth_plot(summary.depths)
            )
            self.drawn[name] = plots.render(figure, "svg") if figure else None
        return self.drawn[name]


class FigureCache:
    """Keeps a crawl's latest figures, and works them out again when it has new visits or judgments."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.figures: Figures | None = None
        self._paths = paths
        self._catalogue: Catalogue | None = None
        self._summariser = Summariser()

    def update(self) -> None:
        catalogue = self._catalogue = self._catalogue or Catalogue(self._paths)
        catalogue.refresh()
        version = last_indexed(catalogue) + judging_count(catalogue)
        if self.figures and version == self.figures.version:
            return
        if self.figures and version < self.figures.version:  # the crawl was pruned or restarted
            self._summariser = Summariser()
        summary = self._summariser.summarise(catalogue)
        self.figures = Figures(version, summary, rank_sites(catalogue), {})

    def close(self) -> None:
        if self._catalogue:
            self._catalogue.close()
