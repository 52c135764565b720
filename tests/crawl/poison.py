"""An ordering that fails on pages with certain titles, as a parser with a bug would."""

import os
import signal

from scenthound.orderings.protocol import Ordering, Rating


class Fragile(Ordering):
    def rate_links(self, page, links, own):
        if page.title == "raise":
            raise ValueError("cannot make sense of this page")
        if page.title == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        return [Rating(0.0) for _ in links]
