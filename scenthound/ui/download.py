"""An export as a response, which is sent while it is written."""

import asyncio
import io
import tempfile
import threading
import zipfile
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from aiohttp import web

from scenthound.api.export import FORMATS, Export, Languages


class Format(NamedTuple):
    """How an export format is offered."""

    label: str
    ending: str
    media_type: str = "application/octet-stream"


_KNOWN = {
    "jsonl": Format("JSON Lines", "jsonl", "application/x-ndjson"),
    "csv": Format("CSV", "csv", "text/csv"),
    "parquet": Format("Parquet", "parquet"),
    "chunks": Format("Chunks", "chunks.jsonl", "application/x-ndjson"),
    "markdown": Format("Markdown", "md", "text/markdown"),
    "graphml": Format("GraphML", "graphml"),
    "gensim": Format("gensim", "gensim.zip", "application/zip"),
}
OFFERED = {
    name: _KNOWN.get(name, Format(name, name)) for name in FORMATS if name != "gensim" or find_spec("gensim")
}


class Download:
    """Some of a crawl's pages, in one of the export formats."""

    def __init__(self, paths: Sequence[Path], keys: Collection[int], format: str, name: str) -> None:
        self._paths, self._keys, self._format, self._name = paths, keys, format, name

    async def send(self, request: web.Request) -> web.StreamResponse:
        """An error before the first byte is raised. A later one breaks the connection, as browsers show."""
        form, loop = OFFERED.get(self._format, _KNOWN["jsonl"]), asyncio.get_running_loop()
        response = web.StreamResponse()
        response.content_type = form.media_type
        response.headers["Cache-Control"] = "no-store"
        response.headers["Content-Disposition"] = f'attachment; filename="{self._name}.{form.ending}"'
        if request.method == "HEAD":
            return response

        async def write(data: bytes) -> None:
            await response.prepare(request)
            await response.write(data)

        pipe = _Pipe(lambda data: asyncio.run_coroutine_threadsafe(write(data), loop).result())
        written = Future[None]()
        # A daemon, so that a long export does not keep the server from stopping.
        threading.Thread(target=self._export, args=(pipe, written), daemon=True).start()
        try:
            await asyncio.wrap_future(written)
        except Exception:
            if not response.prepared:
                raise
            if request.transport:
                request.transport.abort()
        return response

    def _export(self, pipe: "_Pipe", written: Future[None]) -> None:
        written.set_running_or_notify_cancel()
        file = io.BufferedWriter(pipe, 2**16)
        try:
            self._write(file)
            file.flush()
            written.set_result(None)
        except BaseException as error:
            pipe.close()
            with suppress(ValueError):  # what is left in the buffer is not sent
                file.close()
            written.set_exception(error)

    def _write(self, file: BinaryIO) -> None:
        if self._format != "gensim":
            if self._format == "csv":
                file.write("\N{BYTE ORDER MARK}".encode())  # or Excel takes it for a local code page
            self._export_to(file)
            return
        with tempfile.TemporaryDirectory() as folder:
            self._export_to(Path(folder))
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                for path in sorted(Path(folder).iterdir()):
                    archive.write(path, path.name)

    def _export_to(self, output: Path | BinaryIO) -> None:
        export = Export(
            output, self._format, False, None, None, False, Languages(), True, False, keys=self._keys
        )
        export.write(self._paths)


class _Pipe(io.RawIOBase):
    """A file that hands what is written to a function."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._send(bytes(data))
        return len(data)
