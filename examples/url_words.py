"""An ordering of your own: short URLs that have a word of the topic go first.

From this folder: scenthound crawl URL --topic TEXT --order url_words.UrlWords --tune length=0.02
"""

from typing import ClassVar
from urllib.parse import unquote, urlsplit

from scenthound.orderings.protocol import Ordering, Rating


class UrlWords(Ordering):
    tunables: ClassVar = {"length": 0.01}

    def rate_links(self, page, links, own):
        return [Rating(self.score(link.url) + 0.1 * page.relevance) for link in links]

    def score(self, url):
        path = unquote(urlsplit(url).path)
        return self.setting.topic.text_cosine(path) - self.tuning["length"] * path.count("/")
