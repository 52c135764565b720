"""The questions of `scenthound teach`, one at a time, each answered by one key."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress

from scenthound.amounts import counted
from scenthound.cli.keys import reading_keys
from scenthound.cli.printing import plain
from scenthound.judging.sitting import Moved, Movement, Question, Sitting

KEYS = "[y]es  [n]o  [s]kip  [u]ndo  [m]ore text  [q]uit"
#: How many of the pages that have moved are named.
NAMED = 3
#: In characters: a name, what one press of `m` shows, and a line.
LONGEST_NAME, MORE, WIDEST = 60, 1200, 100


def ask(sitting: Sitting, at_random: bool) -> None:
    """Go on until the user quits or no page is left. Ctrl-C quits too."""
    so_far = sitting.outcome()
    _say(
        f"Is the page about this? {_bold(plain(sitting.description.words) or 'What the examples are about')}"
    )
    _say(f"The corpus has {so_far.corpus:,} of {counted(so_far.pages, 'page')}.")
    for notice in so_far.notices:
        _say(plain(notice))
    with reading_keys() as keys, suppress(KeyboardInterrupt):
        _Prompt(sitting, keys, at_random).run()
    print()


class _Prompt:
    """Shows a question, takes a key, and shows what has come of it."""

    def __init__(self, sitting: Sitting, keys: Iterator[str], at_random: bool) -> None:
        self._sitting, self._keys, self._at_random = sitting, keys, at_random
        self._done: list[Question] = []

    def run(self) -> None:
        question = self._next()
        while question or self._done:
            key = self._put(question)
            if key == "q":
                return
            question = self._undo() if key == "u" or not question else self._take(question, key)
        _say("No page is left to ask about.")

    def _next(self) -> Question | None:
        return next(iter(self._sitting.questions(1, self._at_random)), None)

    def _put(self, question: Question | None) -> str:
        """Return a key that settles the question. After the last one, it is still possible to undo."""
        print()
        if question:
            self._show(question)
        shown = 0
        prompt = KEYS if question else "No page is left to ask about.  [u]ndo  [q]uit"
        print(f"{prompt}: ", end="", flush=True)
        for key in self._keys:
            if key == "q" or (key == "u" and self._done) or (question and key in ("y", "n", "s")):
                print(key)
                return key
            if key == "u":
                print(f"{key}\n  There is nothing to undo.\n{prompt}: ", end="", flush=True)
            elif key == "m" and question:
                print(key)
                text = self._sitting.page(question.url).text[shown : shown + MORE]
                for line in text.splitlines() or ["(The page has no more text.)"]:
                    _say(plain(line), "  ")
                shown += MORE
                print(f"{prompt}: ", end="", flush=True)
        print()
        return "q"

    def _show(self, question: Question) -> None:
        _say(f"{len(self._done) + 1}. {_bold(plain(question.title or question.url)[:300])}")
        print(f"  {plain(question.url)}")
        text = plain(question.passage) or "(The page has no text.)"
        for start, end in reversed(question.marks):
            text = text[:start] + _bold(text[start:end]) + text[end:]
        _say(text, "  ")
        # What the model thinks would sway the answers that are to measure it.
        if not self._at_random:
            place = "In the corpus" if question.in_corpus else "Not in the corpus"
            _say(f"{place}, with a relevance of {question.relevance:.2f}.", "  ")

    def _take(self, question: Question, key: str) -> Question | None:
        if key == "s":
            self._sitting.skip(question.url)
        else:
            self._show_movement(self._sitting.answer(question.url, key == "y", self._at_random))
        if self._sitting.steps > len(self._done):  # unless someone else has just given the same answer
            self._done.append(question)
        return self._next()

    def _undo(self) -> Question:
        if undone := self._sitting.undo():
            self._show_movement(undone[1])
        return self._sitting.question(self._done.pop().url)

    def _show_movement(self, movement: Movement) -> None:
        moves = f"{len(movement.entered):,} entered and {len(movement.left):,} left"
        _say(f"The corpus has {movement.corpus:,}: {moves}.", "  ")
        for sign, pages in (("+", movement.entered), ("-", movement.left)):
            if pages:
                _say(f"{sign} {_names(pages)}", "    ")
        if self._at_random and (precision := self._sitting.precision()):
            _say(str(precision), "  ")


def _names(pages: list[Moved]) -> str:
    titles = (plain(page.title or page.url) for page in pages[:NAMED])
    names = [title if len(title) <= LONGEST_NAME else f"{title[:LONGEST_NAME]}…" for title in titles]
    return "; ".join(names) + (f"; and {len(pages) - NAMED:,} more" if len(pages) > NAMED else "")


def _bold(text: str) -> str:
    is_styled = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
    return f"\x1b[1m{text}\x1b[0m" if is_styled else text


def _say(text: str, indent: str = "") -> None:
    """Print text that is `plain` but for our own styles, wrapped to the terminal."""
    width = max(20, min(WIDEST, shutil.get_terminal_size().columns - 1))
    line, length = indent, len(indent)
    for word in text.split():
        size = len(re.sub(r"\x1b\[\dm", "", word))
        if length + size > width and line != indent:
            print(line.rstrip())
            line, length = indent, len(indent)
        line, length = f"{line}{word} ", length + size + 1
    print(line.rstrip(), flush=True)
