"""A crawl as one process has it, once it is set up."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from scenthound.frontier.connect import connect
from scenthound.frontier.contract import Frontier
from scenthound.options import Options
from scenthound.relevance.kept_profiles import KeptProfiles
from scenthound.store.folder import Folder


@dataclass(frozen=True)
class Crawl:
    """An opened crawl's options, run and clock, and the way to its folder and frontier."""

    options: Options  # with the inherited values, and with `redis` and `name` as they are in force
    run: str
    clock_offset: float = 0.0
    notices: list[str] = field(default_factory=list)  # what setting it up has to tell the user
    is_redefined: bool = False  # setting it up has given it another topic or ordering
    profiles: KeptProfiles | None = None  # if this process will judge the pages that it stores
    is_judging: Callable[[], bool] | None = None  # if this process starts judgings beside its worker

    @property
    def folder(self) -> Folder:
        return Folder(self.options.out)

    def now(self) -> float:
        """The run's clock."""
        return time.time() + self.clock_offset

    def connect(self) -> Frontier:
        """A connection for one thread, not yet opened."""
        if self.options.redis:
            return connect(redis=self.options.redis, name=self.options.name)
        return connect(path=self.folder.frontier_path)
