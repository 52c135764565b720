"""The closing summary in words, and what to run next."""

import os
import shlex
from collections.abc import Mapping

from scenthound.amounts import counted
from scenthound.cli.printing import table
from scenthound.crawl.progress import Summary
from scenthound.faults import TURNED_AWAY, Fault, meaning_of
from scenthound.options import Options
from scenthound.outcomes import FAILURES, Outcome

SHOWN = 5


def summary_lines(summary: Summary) -> list[str]:
    lines = [
        *str(summary).split("\n"),
        *outcome_lines({name: count for name, count in summary.outcomes.items() if name != Outcome.STORED}),
        *(f"  {note}" for note in summary.notes),
    ]
    lines += waiting_lines(summary.waiting)
    if blocked := list(summary.blocked.items()):
        lines += [f"{counted(len(blocked), 'host')} parked:", *table(blocked[:SHOWN])]
    return [*lines, "Next:", *table(list(summary.next.items()))] if summary.next else lines


def outcome_lines(outcomes: dict[str, int]) -> list[str]:
    meanings = {outcome.value: outcome.meaning for outcome in Outcome}
    ranked = sorted(outcomes.items(), key=lambda item: -item[1])
    return table([(count, name, meanings.get(name, "")) for name, count in ranked if count])


def waiting_lines(waiting: Mapping[str, int]) -> list[str]:
    rows = [(count, fault, meaning_of(fault)) for fault, count in waiting.items()]
    return (
        [f"{counted(sum(waiting.values()), 'URL')} waiting to be tried again:", *table(rows)] if rows else []
    )


def retry_steps(options: Options, waiting: Mapping[str, int]) -> dict[str, str]:
    """What to run for the URLs that wait."""
    program = os.environ.get("SCENTHOUND_PROGRAM", "scenthound")
    command = (
        f"{program} {'nightly' if options.run == 'nightly' else 'crawl'} --out {shlex.quote(options.out)}"
    )
    steps = {command: "try the waiting URLs again, later"} if waiting else {}
    if TURNED_AWAY.intersection(waiting) and not options.contact:
        steps[f"{command} --contact EMAIL_OR_URL"] = "tell the sites that refuse it how to reach you"
    if Fault.LOGIN_WALL in waiting:
        steps[f"{command} --cookie 'HOST NAME=VALUE'"] = "log in"
    return steps


def next_steps(options: Options, summary: Summary, can_go_on: bool) -> dict[str, str]:
    retries = retry_steps(options, summary.waiting) if can_go_on else {}
    if summary.failure:
        return retries
    program = os.environ.get("SCENTHOUND_PROGRAM", "scenthound")
    out, steps = shlex.quote(options.out), retries
    if can_go_on and not summary.finished:
        steps["the same command"] = "resumes"
    elif can_go_on and summary.queued and summary.requested >= summary.budget and options.run == "crawl":
        steps[f"{program} crawl --out {out} --max-pages {2 * summary.requested}"] = "fetch more"
    if can_go_on and summary.shells:
        steps[f"{program} crawl --out {out} --render auto"] = (
            f"read {counted(summary.shells, 'shell')} in a browser"
        )
    if options.study:
        steps[f"{program} analyze {out}"] = "how similarity decays"
    elif not options.contexts_only:
        kept = "relevant" if options.has_topic else "original"
        steps[f"{program} export {out} --corpus"] = f"the {kept} pages, as JSON Lines"
        if options.has_topic:
            steps[f"{program} teach {out}"] = "answer a few questions, for a better corpus"
    steps[f"{program} serve {out}"] = "browse and search"
    if summary.waiting or any(summary.outcomes.get(outcome) for outcome in FAILURES):
        steps[f"{program} status {out}"] = "what failed"
    return steps
