"""Pages as a corpus for gensim. The vocabulary waits in a temporary table, so memory does not grow."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import page_id
from scenthound.store.term_counts import HELD_TERMS
from scenthound.store.vocabulary import Vocabulary
from scenthound.text.tfidf import Frequencies, weights


def write_gensim(catalogue: Catalogue, pages: Iterable[Record], folder: Path) -> int:
    """The dictionary, the counts, the final weights, the model that makes them, and each row's URL."""
    vocabulary = Vocabulary(catalogue)
    with (
        open(folder / "documents.tsv", "w", encoding="utf-8") as urls,
        closing(_Matrix(folder / "counts.mm", vocabulary.size)) as counts,
        closing(_Matrix(folder / "tfidf.mm", vocabulary.size)) as final_weights,
    ):
        for batch in _batches(pages):
            ids, frequencies = vocabulary.look_up({term for _, page in batch for term in page})
            for name, page in batch:
                urls.write(name)
                terms = {term: page[term] for term in sorted(page) if term in ids}
                numbers = [ids[term] for term in terms]
                counts.add(numbers, terms.values())
                final_weights.add(numbers, weights(terms, frequencies).values())
    with open(folder / "dictionary.txt", "w", encoding="utf-8", newline="\n") as file:
        file.write(f"{vocabulary.pages}\n")
        file.writelines(f"{number}\t{term}\t{count}\n" for number, term, count in vocabulary)
    _save_model(vocabulary, folder / "tfidf.model")
    return counts.rows


def _batches(pages: Iterable[Record]) -> Iterator[list[tuple[str, dict[str, int]]]]:
    """Each page's line among the documents, and its terms."""
    batch, size = [], 0
    for page in pages:
        batch.append((f"{page_id(page.key)}\t{page.url}\n", page.terms))
        if (size := size + len(page.terms) + 1) > HELD_TERMS:
            yield batch
            batch, size = [], 0
    yield batch


class _Matrix:
    """A Matrix Market file as gensim writes it, but a row at a time, which is twice as quick."""

    _HEADER = "%%MatrixMarket matrix coordinate real general\n"

    def __init__(self, path: Path, columns: int) -> None:
        self.rows, self._columns, self._entries = 0, columns, 0
        self._file = open(path, "w", encoding="ascii", newline="\n")  # noqa: SIM115 - see `close`
        self._write_header()

    def add(self, columns: Iterable[int], values: Iterable[float]) -> None:
        self.rows += 1
        row = f"{self.rows} "
        lines = [f"{row}{column + 1} {value}\n" for column, value in zip(columns, values, strict=True)]
        self._entries += len(lines)
        self._file.write("".join(lines))

    def close(self) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()

    def _write_header(self) -> None:
        self._file.write(self._HEADER + f"{self.rows} {self._columns} {self._entries}".ljust(50) + "\n")


class _PickledAsDict:
    """Is read back as a dict of these items, which are never all in memory while it is written."""

    def __init__(self, items: Iterator[tuple[int, float]]) -> None:
        self._items = items

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, self._items


def _save_model(vocabulary: Vocabulary, path: Path) -> None:
    from gensim.models import TfidfModel

    @lru_cache(maxsize=1000)
    def idf(count: int) -> float:
        return Frequencies(vocabulary.pages, {"": count}).idf("")

    # SMART's "a" is the paper's term factor. Its idf is set by value, so that loading needs none of our code.
    model = TfidfModel(smartirs="atn", normalize=False)
    model.num_docs, model.num_nnz = vocabulary.pages, sum(vocabulary.counts())
    model.dfs = _PickledAsDict(enumerate(vocabulary.counts()))
    model.idfs = _PickledAsDict(enumerate(map(idf, vocabulary.counts())))
    model.save(str(path))
