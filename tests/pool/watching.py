"""A user's pipeline that comes before the built-in ones."""

from pathlib import Path


class Watching:
    """Notes which pages came from the pool, and adds a word to every third."""

    def process_item(self, fetch):
        if fetch.is_page:
            assert not (fetch.record.terms or fetch.record.sketch or fetch.record.payload_digest)
            if int(fetch.record.title) % 3 == 0:
                fetch.record.text += " zebra"
            if fetch.ahead:
                with Path("pooled").open("a") as file:
                    print(fetch.record.url, file=file)
        return fetch
