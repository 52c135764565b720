"""URLs that were queued before --scope, --allow, --deny or --max-depth were narrowed."""

from scenthound.frontier.contract import Entry
from scenthound.options import Options, options_from
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Link
from scenthound.web.scope import Scope
from scenthound.worker.plan import Plan

#: The options that rule links out, and the outcomes that a change to them can undo.
SCREENING = {"max_depth", "scope", "allow", "deny"}
#: These can also free links into traps, and URLs that the address guard has refused.
WIDENING = SCREENING | {"allow_trap", "without", "allow_private"}
RULED_OUT = frozenset({Outcome.TOO_DEEP, Outcome.OUT_OF_SCOPE})


class Narrowing:
    """Refuses queued URLs that the limits in force rule out."""

    def __init__(self, options: Options, scope: Scope) -> None:
        self.options, self.scope = options, scope
        self.current = True

    def follow(self, plan: Plan) -> None:
        """A later worker may have wider limits, and what it queues must not be refused by this one."""
        planned = options_from(plan.settings)
        self.current = all(getattr(planned, name) == getattr(self.options, name) for name in SCREENING)

    def refusal(self, entry: Entry) -> Outcome | None:
        """Seeds, revisits and demands are fetched whatever the limits."""
        if not self.current or entry.kind is not Kind.PAGE or entry.urgent or entry.free or not entry.depth:
            return None
        if self.options.max_depth is not None and entry.depth > self.options.max_depth:
            return Outcome.TOO_DEEP
        return self.scope.refusal(Link(entry.url, entry.key, entry.host))
