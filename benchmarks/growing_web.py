"""An endless web of small pages, each of which brings 60 words that no other has. It keeps no state."""

import asyncio
import random
import socket
import threading
from string import ascii_lowercase

from aiohttp import web

from scenthound.cli.demo_web import EVERYDAY, SUBJECTS

TOPIC = "beekeeping: bees, hives and honey"
HOSTS, NEW_WORDS, NEW_LINKS, OLD_LINKS = 50, 60, 3, 7
_VOCABULARIES = [(subject, words.split()) for subject, words in SUBJECTS.items()]


def new_words(number):
    letters = "".join(random.Random(number).choices(ascii_lowercase, k=9 * NEW_WORDS))
    return [letters[at : at + 9] for at in range(0, len(letters), 9)]


def _subject(number):
    return _VOCABULARIES[number * 2654435761 % 2**32 // 2**16 % len(_VOCABULARIES)]


class GrowingWeb:
    """Serves the pages on loopback addresses, from a thread, until the process ends."""

    def __init__(self):
        sockets = [socket.create_server((f"127.0.0.{2 + host}", 0)) for host in range(HOSTS)]
        self._origins = ["http://{}:{}".format(*one.getsockname()) for one in sockets]
        threading.Thread(target=asyncio.run, args=[self._serve(sockets)], daemon=True).start()

    def url(self, number):
        return f"{self._origins[number % HOSTS]}/{_subject(number)[0]}/note-{number}"

    def html(self, number):
        chance, (subject, known) = random.Random(-number), _subject(number)
        everyday = EVERYDAY.split()
        sentences = [
            f"The {chance.choice(known)} of the {word} is a {chance.choice(everyday)} with {other}."
            for word, other in zip(*[iter(new_words(number))] * 2, strict=True)
        ]
        targets = [NEW_LINKS * number + step + 1 for step in range(NEW_LINKS)]
        targets += [chance.randrange(number + 1) for _ in range(OLD_LINKS)]
        paragraphs = "".join(
            f"<p>{' '.join(sentences[place :: len(targets)])} "
            f'See <a href="{self.url(target)}">the {chance.choice(_subject(target)[1])}</a>.</p>'
            for place, target in enumerate(targets)
        )
        title = f"{subject.title()}: the {chance.choice(known)} and the {chance.choice(everyday)}"
        return f'<html lang="en"><title>{title}</title><main><h1>{title}</h1>{paragraphs}</main></html>'

    async def _serve(self, sockets):
        runner = web.ServerRunner(web.Server(self._answer, access_log=None))
        await runner.setup()
        for one in sockets:
            await web.SockSite(runner, one).start()
        await asyncio.Event().wait()

    async def _answer(self, request):
        number = request.path.rpartition("/note-")[2]
        if not number.isdecimal():
            return web.Response(status=404)
        return web.Response(text=self.html(int(number)), content_type="text/html")
