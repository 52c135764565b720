"""What the user is told about a judge's work. Quick to import."""

from collections.abc import Mapping
from typing import Any

import msgspec

from scenthound.amounts import counted


class Asked(msgspec.Struct):
    """What came of the questions of a run, over all workers and all earlier starts, or of one command."""

    judge: str
    budget: int
    questions: int = 0
    yes: int = 0
    no: int = 0
    unclear: int = 0  # the reply was neither
    failed: int = 0  # an error, or no reply before the time was up or the process was ended
    refused: int = 0  # this command's calls that were turned away, at no cost
    last_error: str = ""
    gave_up: str = ""  # why the rest of the budget was not spent, if the judge is to blame

    def count(self, results: Mapping[Any, int]) -> None:
        """Take the counts from those of each `Result`."""
        self.questions = sum(results.values())
        self.yes, self.no, self.unclear = (results.get(name, 0) for name in ("yes", "no", "unclear"))
        self.failed = self.questions - self.yes - self.no - self.unclear

    def __str__(self) -> str:
        counts = {"neither": self.unclear, "failed": self.failed}
        parts = [
            f"{self.yes:,} yes",
            f"{self.no:,} no",
            *(f"{n:,} {name}" for name, n in counts.items() if n),
        ]
        text = f"The judge {self.judge} was asked {self.questions:,} of {counted(self.budget, 'question')}"
        text += f": {', '.join(parts)}." if self.questions else "."
        if self.refused:
            text += f" It turned away {counted(self.refused, 'call')}."
        if self.last_error:
            text += f" Its last fault: {self.last_error}."
        return f"{text} Asking ended early, as {self.gave_up}." if self.gave_up else text

    @property
    def warning(self) -> str:
        if not self.gave_up:
            return ""
        answered = f"answered {self.yes + self.no:,} of {counted(self.budget, 'question')}"
        return f"the judge {answered}, as {self.gave_up}; `scenthound judge --judge URL` asks more"
