"""Endless webs whose pages each bring words that no other page has. They keep no state."""

import asyncio
import random
import socket
import threading
from functools import partial
from hashlib import shake_128
from string import ascii_lowercase

import uvloop

from scenthound.cli.demo_web import EVERYDAY, SUBJECTS

TOPIC = "beekeeping: bees, hives and honey"
_VOCABULARIES = [(subject, words.split()) for subject, words in SUBJECTS.items()]
_EVERYDAY = EVERYDAY.split()
_AS_LETTERS = (ascii_lowercase * 10)[:256].encode()
_FOUND = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n%b"
_MISSING = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"


def _scrambled(number):
    return number * 0x9E3779B97F4A7C15 % 2**64 >> 32


class GrowingWeb:
    """Pages with 60 new words and 10 links, a sixth of them on the topic.

    They are served on one port of many loopback addresses, from a thread, until the process ends.
    """

    hosts, new_words, subjects = 50, 60, _VOCABULARIES

    def __init__(self, port=0):
        sockets = []
        for host in range(self.hosts):
            sockets.append(socket.create_server((f"127.0.0.{2 + host}", port)))
            port = sockets[0].getsockname()[1]
        self._port = port
        threading.Thread(target=uvloop.run, args=[self._serve(sockets)], daemon=True).start()

    def url(self, number):
        return (
            f"http://127.0.0.{2 + number % self.hosts}:{self._port}/{self._subject(number)[0]}/note-{number}"
        )

    def targets(self, number):
        """Three new pages, and seven with lower numbers."""
        chance = random.Random(number)
        return [3 * number + step for step in (1, 2, 3)] + [chance.randrange(number + 1) for _ in range(7)]

    def html(self, number):
        subject, known = self._subject(number)
        # One hash decides all, as `random` would take longer than the rest of the answer.
        noise = shake_128(b"%d" % number).digest(11 * self.new_words + 2)
        letters, dice = noise.translate(_AS_LETTERS).decode(), iter(noise[9 * self.new_words :])
        sentences = [
            self.sentence(letters[at : at + 9], letters[at + 9 : at + 18], known, dice)
            for at in range(0, 9 * self.new_words, 18)
        ]
        targets = self.targets(number)
        paragraphs = "".join(
            f"<p>{' '.join(sentences[place :: len(targets)])} "
            f'See <a href="{self.url(target)}">the {_pick(self._subject(target)[1], dice)}</a>.</p>'
            for place, target in enumerate(targets)
        )
        title = f"{subject.title()}: the {_pick(known, dice)} and the {_pick(_EVERYDAY, dice)}"
        return f'<html lang="en"><title>{title}</title><main><h1>{title}</h1>{paragraphs}</main></html>'

    def sentence(self, word, other, known, dice):
        return f"The {_pick(known, dice)} of the {word} is a {_pick(_EVERYDAY, dice)} with {other}."

    def _subject(self, number):
        return self.subjects[_scrambled(number) % len(self.subjects)]

    async def _serve(self, sockets):
        for one in sockets:
            await asyncio.get_running_loop().create_server(partial(_Connection, self), sock=one)
        await asyncio.Event().wait()


class SmallWeb(GrowingWeb):
    """Pages of some 45 words, 10 of them new, with 4 links. One in 26 is on the topic."""

    hosts, new_words, subjects = 199, 10, _VOCABULARIES[:1] + 5 * _VOCABULARIES[1:]

    def targets(self, number):
        """Two new pages, the page's sibling, and one of the first thousand. URLs stay short at any depth."""
        first = (2 * number + 1) % 2**48
        return [first, first + 1, abs((number - 1 ^ 1) + 1), _scrambled(number) % min(number + 1, 1000)]

    def sentence(self, word, other, known, dice):
        return f"The {word} {_pick(known, dice)} has {other}."


def _pick(words, dice):
    return words[next(dice) % len(words)]


class _Connection(asyncio.Protocol):
    """Just enough HTTP for a crawler's GET, since a real server would take a good part of the cores."""

    def __init__(self, web):
        self._web, self._received = web, b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        *requests, self._received = (self._received + data).split(b"\r\n\r\n")
        for request in requests:
            number = request.split(b" ", 2)[1].rpartition(b"/note-")[2]
            body = self._web.html(int(number)).encode() if number.isdigit() else b""
            self._transport.write(_FOUND % (len(body), body) if body else _MISSING)
