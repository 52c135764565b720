"""A page's history: what each run found, and the version that stood then."""

from typing import NamedTuple

from scenthound.outcomes import PAGES
from scenthound.store.catalogue import Catalogue
from scenthound.store.history import Event


class Step(NamedTuple):
    """One run's visit to a URL. The ids are for `Catalogue.visit`, and 0 where there is no such version."""

    run: str
    event: Event
    visit: int
    version: int  # the latest up to and with this visit
    previous: int  # the latest before it


def steps_of(catalogue: Catalogue, key: int) -> list[Step]:
    """The oldest first."""
    rows = catalogue.db.execute(
        "SELECT name, event, id, outcome FROM visits CROSS JOIN runs ON began = run_began "
        "WHERE key = ? AND event NOT NULL ORDER BY run_began",
        (key,),
    )
    steps, version = [], 0
    for run, event, visit, outcome in rows:
        previous, version = version, visit if outcome in PAGES else version
        steps.append(Step(run, Event(event), visit, version, previous))
    return steps


def step_in(catalogue: Catalogue, key: int, run: str) -> Step | None:
    """None if that run did not visit the URL."""
    return next((step for step in steps_of(catalogue, key) if step.run == run), None)
