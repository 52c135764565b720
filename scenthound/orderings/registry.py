"""Finds an ordering by its name or dotted path, and checks the options that belong to it."""

import math
import os
import sys
from importlib import import_module

from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.orderings.protocol import Ordering
from scenthound.signals.factors import weights_of

_PATHS = {
    "adaptive": "scenthound.orderings.adaptive.Adaptive",
    "site-score": "scenthound.orderings.site_score.SiteScore",
    "bfs": "scenthound.orderings.bfs.BreadthFirst",
    "dfs": "scenthound.orderings.dfs.DepthFirst",
    "best-first": "scenthound.orderings.best_first.BestFirst",
    "shark": "scenthound.orderings.shark.Shark",
    "pagerank": "scenthound.orderings.pagerank.PageRank",
    "opic": "scenthound.orderings.opic.Opic",
    "hits": "scenthound.orderings.hits.Hits",
}
NAMES = tuple(_PATHS)


def load_ordering(name: str) -> type[Ordering]:
    module_name, _, class_name = _PATHS.get(name, name).replace(":", ".").rpartition(".")
    if not all(part.isidentifier() for part in (*module_name.split("."), class_name)):
        raise UsageError(
            f"there is no ordering {name!r}: choose from {', '.join(NAMES)}, or give a path like module.Class"
        )
    # An installed command does not look in the working directory, where users keep their own module.
    if name not in _PATHS and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = getattr(import_module(module_name), class_name)
    except Exception as error:  # the user's module may fail in any way
        raise UsageError(f"cannot load the ordering {name}: {type(error).__name__}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Ordering)):
        raise UsageError(f"{name} is not a subclass of scenthound.orderings.protocol.Ordering")
    if found.rate_links is Ordering.rate_links:
        raise UsageError(f"the ordering {name} has no rate_links method")
    return found


def check_options(options: Options) -> None:
    """Raise UsageError unless `order`, `tune` and `weights` make sense together."""
    ordering = load_ordering(options.order)
    weights_of(options)
    for name, value in options.tune.items():
        if name not in ordering.tunables:
            known = ", ".join(ordering.tunables) or "nothing to tune"
            raise UsageError(f"--tune {name}: {options.order} has no such value (it has {known})")
        least, most = ordering.ranges.get(name, (-math.inf, math.inf))
        if not (math.isfinite(value) and least <= value <= most):
            span = f"from {least:g} to {most:g}" if name in ordering.ranges else "a finite number"
            raise UsageError(f"--tune {name}={value:g}: must be {span}")
