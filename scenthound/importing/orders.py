"""What an import is asked to do. Quick to import."""

from typing import NamedTuple

#: The options that say what becomes of a page. Those about requests are for `scenthound crawl`.
IMPORT_OPTIONS = (
    "out", "topic", "example", "exclude", "counter_example", "language", "min_relevance", "order", "semantic",
    "semantic_model", "scope", "allow", "deny", "allow_private", "without", "field", "max_bytes", "redis",
    "name", "reconfigure",
)  # fmt: skip


class Orders(NamedTuple):
    """The files and folders to import, and what is not among a crawl's options."""

    paths: list[str]
    base_url: str = ""
    quiet: bool = False
