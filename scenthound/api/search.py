"""Search a crawl's pages, with the index brought up to date first."""

import sys
from collections.abc import Sequence
from pathlib import Path

from scenthound.contexts.matcher import Matcher
from scenthound.errors import UsageError
from scenthound.store.catalogue import Catalogue
from scenthound.store.search import Filters, Hit
from scenthound.store.search_index import backlog, update_index

#: Indexing more pages than this takes long enough to deserve a word.
_NOTICEABLE = 500


class Hits(list[Hit]):
    """The best matches. `total` also counts those beyond the limit. `note` says why there is none."""

    total = 0
    note = ""


def search(
    folders: Sequence[Path], query: str, filters: Filters, context: str, keyword: str, limit: int, quiet: bool
) -> Hits:
    if not query.strip():
        raise UsageError("give some words to search for")
    if limit < 1:
        raise UsageError("--limit must be at least 1")
    if keyword and not context:
        raise UsageError("--keyword needs --context, which says what is meant by it")
    with Catalogue(folders) as catalogue:
        if (waiting := backlog(catalogue)) > _NOTICEABLE and not quiet:
            print(f"Indexing {waiting:,} URLs; later searches will not have to.", file=sys.stderr)
        update_index(catalogue)
        matcher = Matcher(catalogue)
        keys = matcher.pages_in(context, keyword or matcher.keyword_of(query, context)) if context else None
        results = matcher.search.find(query, filters._replace(keys=keys), limit)
    hits = Hits(results.hits)
    hits.total, hits.note = results.total, results.note
    return hits
