"""The default ordering, which learns during the crawl which pages and links pay off."""

from scenthound.orderings.adaptive.ordering import Adaptive

__all__ = ["Adaptive"]
