"""Which part of a host name someone has registered, by the Public Suffix List."""

from functools import cache, lru_cache
from typing import Any

from scenthound.web.guard import is_ip


@lru_cache(maxsize=2**14)
def registered_domain(name: str) -> str:
    """`example.co.uk` for `www.example.co.uk`. Under a suffix that is not listed, the last two labels."""
    labels = name.rstrip(".").split(".")
    if is_ip(name) or len(labels) <= 2:
        return name.rstrip(".")
    suffix = _suffix_list()(name).suffix
    return ".".join(labels[-suffix.count(".") - 2 :])


def is_owned(domain: str) -> bool:
    """Whether it is someone's, and not a public suffix such as `co.uk`."""
    return "." in domain and bool(_suffix_list()(domain).domain)


def has_public_suffix(name: str) -> bool:
    """Whether it is a name on the public web, such as `example.org` and unlike `notes.old`."""
    return is_owned(name) and bool(_suffix_list()(name).suffix)


@cache
def _suffix_list() -> Any:
    from tldextract import TLDExtract

    # The list that comes with the library: it must not download a newer one.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
