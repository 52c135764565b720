"""Keep a stored version when a revisit's answer is in doubt, until later runs have confirmed the change.

An answer is in doubt if it lacks the page's content, or if other pages of the site gave the same one in
this run. The first of those cannot know that yet, so the second retracts it.
"""

from urllib.parse import unquote

import msgspec
from xxhash import xxh3_64_intdigest

from scenthound.extensions.nightly.revisits import NAME, Stored, stored_in
from scenthound.extensions.nightly.substance import Substance, text_hashes
from scenthound.extract.interstitials import MAX_TEXT
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.redirects import CARRIED
from scenthound.frontier.session import Session
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Kind, Record
from scenthound.web.charsets import decode
from scenthound.web.urls import locate, locate_page
from scenthound.worker.extension import Extension

#: The runs in which a page's own loss of content is held back, and one answer for many pages.
RUNS_ALONE, RUNS_TOGETHER = 2, 3
ONE_TEXT = "other pages of its site turned into the same text"
ONE_TARGET = "other pages of its site began to redirect to the same place"


class _First(msgspec.Struct, array_like=True):
    """The frontier's entry for the first page that gave an answer in a run."""

    url: str
    was: int  # the hash of its text before
    is_confirmed: bool


class Confirmation(Extension):
    """Finishes a doubtful revisit as unconfirmed, which leaves the stored version as it is."""

    def __init__(self, session: Session, is_night: bool) -> None:
        self._session, self._is_night = session, is_night
        self._retracted: set[str] = set()

    async def verify(self, fetch: Fetch) -> None:
        record = fetch.record
        if record.kind is not Kind.PAGE:
            return
        if stored := stored_in(fetch.payload):
            if stored.substance:
                await self._verify_revisit(fetch, stored, stored.substance)
        elif origin := stored_in(fetch.payload.get(CARRIED, {})):
            _verify_target(fetch, origin)
        elif self._is_night and record.outcome in PAGES and await self._is_known_notice(record):
            _hold(fetch, "the site shows the same text in place of stored pages", Outcome.MAINTENANCE)

    def review(self, fetch: Fetch) -> None:
        if fetch.is_page and fetch.record.outcome is Outcome.SOFT_404:  # the pipelines have found that
            stored = stored_in(fetch.payload)
            if stored and stored.substance and stored.doubts < RUNS_ALONE:
                _hold(fetch, fetch.record.detail)

    async def _verify_revisit(self, fetch: Fetch, stored: Stored, substance: Substance) -> None:
        record = fetch.record
        shared = loss = ""
        if record.outcome is Outcome.REDIRECT:
            answers = {f"to {_without_return(record.links[0].url, record.url)}": substance.texts[0]}
            shared = await self._shared(fetch, stored, answers, ONE_TARGET)
            for entry in fetch.found:  # a target that was in doubt is judged anew
                entry.again |= stored.doubts > 0
        elif record.outcome is Outcome.NOINDEX:
            answers = {f"body {xxh3_64_intdigest(fetch.body)}": substance.texts[0]}
            shared, loss = (
                await self._shared(fetch, stored, answers, ONE_TEXT),
                _noindex_loss(fetch, substance),
            )
        elif record.outcome in PAGES:
            before = (substance.texts[0], substance.texts[-1])
            pairs = enumerate(zip(text_hashes(record), before, strict=False))
            answers = {f"text {kind} {new}": old for kind, (new, old) in pairs if new != old}
            shared, loss = await self._shared(fetch, stored, answers, ONE_TEXT), substance.loss(record)
        if shared and stored.doubts < RUNS_TOGETHER:
            _hold(fetch, shared)
        elif loss and stored.doubts < RUNS_ALONE:
            _hold(fetch, loss)

    async def _shared(self, fetch: Fetch, stored: Stored, answers: dict[str, int], reason: str) -> str:
        """The reason, if a page that had another text gave one of these answers too; that page is retracted.

        Each answer comes with the hash of this page's stored text.
        """
        if not answers:
            return ""
        record, frontier = fetch.record, self._session.frontier
        is_confirmed = stored.doubts >= RUNS_TOGETHER
        claims = [
            (_name(record, answer), msgspec.msgpack.encode(_First(record.url, was, is_confirmed)))
            for answer, was in answers.items()
        ]
        claimed = await self._session.call(frontier.claim, claims)
        for answer, data in zip(answers, claimed, strict=True):
            first = msgspec.msgpack.decode(data, type=_First)
            if first.was != answers[answer] and first.url != record.url:
                if not (first.is_confirmed or is_confirmed):
                    await self._session.call(frontier.tally, [(_name(record, f"doubted {answer}"), 1)])
                    if first.url not in self._retracted:
                        self._retracted.add(first.url)
                        fetch.retract(first.url, Outcome.UNCONFIRMED, reason)
                return reason
        return ""

    async def _is_known_notice(self, record: Record) -> bool:
        """Whether a page that is new has a text that was doubted in stored pages of its site."""
        if len(record.text) > MAX_TEXT:
            return False
        marks = [
            (_name(record, f"doubted text {kind} {new}"), 0) for kind, new in enumerate(text_hashes(record))
        ]
        return any(await self._session.call(self._session.frontier.tally, marks))


def _verify_target(fetch: Fetch, origin: Stored) -> None:
    """Hold back a stored page's redirect, and its target, if the content has not moved there."""
    record, substance = fetch.record, origin.substance
    if substance is None or origin.doubts >= RUNS_ALONE:
        return
    if record.outcome is Outcome.NOINDEX:
        loss = _noindex_loss(fetch, substance)
    else:
        loss = substance.loss(record) if record.outcome in PAGES else ""
    if loss:
        page = fetch.payload["chain"][0]
        _hold(fetch, f"in place of {page}: {loss}")
        if locate_page(page).key != record.key:
            fetch.retract(page, Outcome.UNCONFIRMED, f"it redirects to {record.url}, and {loss}")


def _noindex_loss(fetch: Fetch, substance: Substance) -> str:
    """A page that still has its content and asks not to be indexed is obeyed at once."""
    content_type = fetch.headers.get("content-type", "")
    if "pdf" in content_type.lower() or substance.is_in(decode(fetch.body, content_type)[0]):
        return ""
    return "an unrelated text with noindex came in its place"


def _hold(fetch: Fetch, detail: str, outcome: Outcome = Outcome.UNCONFIRMED) -> None:
    fetch.forget_page()
    fetch.finish(outcome, detail)


def _without_return(target: str, url: str) -> str:
    """The target without the parameters that name the page which was sent there."""
    place, _, query = target.partition("?")
    path = unquote(locate(url).path)
    kept = [part for part in query.split("&") if len(path) < 2 or path not in unquote(part)]
    return f"{place}?{'&'.join(kept)}"


def _name(record: Record, answer: str) -> int:
    return xxh3_64_intdigest(f"{NAME} {record.run} {record.host} {answer}".encode(errors="replace")) >> 1
