"""A judge that is a Python function. It stays in its caller's process, and is reached through a socket.

So it may be a lambda, a closure or a notebook's function, none of which another process could import.
"""

import os
import shutil
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec

from scenthound.asking.contract import TIMEOUT, NoAnswerError
from scenthound.asking.replies import read_answer
from scenthound.records import Record
from scenthound.relevance.topic import Description
from scenthound.store.questions import Result

#: The option `judge` is this and then the socket's path.
SCHEME = "function:"
_MAX_FOLDER = 70  # a socket's path has about a hundred bytes at most


class Call(msgspec.Struct):
    """The page to judge, and the folders that hold its response."""

    page: Record
    folders: list[bytes]


class FunctionJudge(msgspec.Struct, tag=True):
    """The asking side."""

    path: str
    name: str
    folders: list[bytes] = []

    def ask(self, page: Record, topic: Description) -> bool:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(TIMEOUT)
                connection.connect(self.path)
                _send(connection, Call(page, self.folders))
                result, cause = msgspec.msgpack.decode(_receive(connection), type=tuple[Result, str])
        except TimeoutError:
            raise NoAnswerError(Result.FAILED, f"it did not return within {TIMEOUT:.0f} s") from None
        except (OSError, msgspec.DecodeError):
            raise NoAnswerError(Result.FAILED, "its process is gone", lasting=True) from None
        if result not in (Result.YES, Result.NO):
            raise NoAnswerError(result, cause)
        return result is Result.YES


class FunctionServer:
    """The caller's side: it calls the function for one page at a time, on a thread of its own."""

    def __init__(self, function: Callable[[Call], object], at_end: Callable[[], None]) -> None:
        """`at_end` is called on that thread too, after the last call."""
        self._function, self._at_end = function, at_end
        # Only this user can enter the folder.
        is_deep = len(os.fsencode(tempfile.gettempdir())) > _MAX_FOLDER
        self._folder = tempfile.mkdtemp(prefix="scenthound-", dir="/tmp" if is_deep else None)
        self._path = os.path.join(self._folder, "judge")
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(self._path)
        self._socket.listen()
        self._is_closed = False
        threading.Thread(target=self._serve, daemon=True).start()

    @property
    def address(self) -> str:
        return SCHEME + self._path

    def close(self) -> None:
        """A call that is under way is left to end by itself."""
        self._is_closed = True
        with suppress(OSError), socket.socket(socket.AF_UNIX) as waking:
            waking.setblocking(False)
            waking.connect(self._path)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _serve(self) -> None:
        with self._socket:
            while not self._is_closed:
                with suppress(OSError, msgspec.DecodeError), self._socket.accept()[0] as connection:
                    call = msgspec.msgpack.decode(_receive(connection), type=Call)
                    if not self._is_closed:
                        _send(connection, self._result(call))
        self._at_end()

    def _result(self, call: Call) -> tuple[Result, str]:
        try:
            value = self._function(call)
            answer = read_answer(value) if isinstance(value, str) else value
            if answer in (True, False):  # also NumPy's
                return (Result.YES if answer else Result.NO), ""
            return Result.UNCLEAR, f"it returned {value!a:.60}"
        except BaseException as error:  # SystemExit would end this thread, and leave the asker waiting
            return Result.FAILED, f"it raised {error!a:.200}"


def _send(connection: socket.socket, message: object) -> None:
    connection.sendall(msgspec.msgpack.encode(message))
    connection.shutdown(socket.SHUT_WR)


def _receive(connection: socket.socket) -> bytes:
    with connection.makefile("rb") as file:
        return file.read()
