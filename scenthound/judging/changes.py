"""Spare a small run on a large crawl the judging of all pages.

Away from its neighbours a page is judged more strictly. If every edit led to that, pages would leave the
corpus, only to come back with the next judging of all. So an edited page keeps its judgment.
"""

from collections.abc import Sequence

from scenthound.relevance.labels import SAME_TEXT, overlap
from scenthound.relevance.spool import BLOCK
from scenthound.store.judgment_draft import Draft
from scenthound.store.judgments import Judging

#: All pages are judged again once the new versions since the last time amount to this share of them.
RENEWED = 0.5


def narrow_to_changes(draft: Draft, judging: Judging, latest: Sequence[Judging | None]) -> None:
    """Leave only new and rewritten pages to be judged, if the folders' `latest` judgings allow that."""
    last = latest[0]
    if last is None or min(last.pages, judging.pages) <= BLOCK or last.topic != judging.topic:
        return
    # What was judged in full during this run is judged so at its end too.
    if (last.run == judging.run and not last.changes) or any(other != last for other in latest):
        return
    changes = last.changes + max(1, draft.count_changes())
    if changes < RENEWED * judging.pages:
        judging.changes = changes
        draft.hold(lambda old, new: old.title == new.title and overlap(old.terms, new.terms) >= SAME_TEXT)
