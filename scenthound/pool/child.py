"""A process of the pool. It does the jobs on its standard input, in order, until that ends."""

import ctypes
import gc
import io
import os
import select
import signal
import sys
import time
from collections.abc import Iterator
from typing import IO

from scenthound.pool import wire
from scenthound.pool.jobs import Job, work_ahead

#: The most that is done together. No result is sent before the last, so a large page goes alone.
BATCH_JOBS, BATCH_BYTES = 8, 2**18

_PR_SET_PDEATHSIG = 1
_WARM_UP = Job(b"<p>" + b"So much is imported and compiled late. " * 20, "http://example.invalid/", {})


def main(max_seconds: int) -> None:
    # In the middle of a job, it would not notice that its worker has been killed.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # With no buffer to speak of, a job that waits is in the pipe, where `select` sees it.
    jobs = io.BufferedReader(io.FileIO(sys.stdin.fileno()), 1)
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(answers: list[bytes], seconds: float) -> None:
        results.write(
            b"".join(part for one in answers for part in (wire.RESULT.pack(len(one), seconds), one))
        )
        results.flush()

    work_ahead([_WARM_UP])
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    send([b""], 0.0)
    for batch in batches(jobs):
        began = time.monotonic()
        signal.alarm(max_seconds)  # which ends it on other systems
        answers = _answers(batch)
        signal.alarm(0)
        send(answers, (time.monotonic() - began) / len(batch))


def batches(pipe: IO[bytes]) -> Iterator[list[bytes]]:
    """The jobs in their order. Small ones that wait already come together."""
    batch: list[bytes] = []
    while header := pipe.read(wire.JOB.size):
        (length,) = wire.JOB.unpack(header)
        if batch and sum(map(len, batch)) + length > BATCH_BYTES:
            yield batch
            batch = []
        batch.append(pipe.read(length))
        if len(batch) == BATCH_JOBS or not select.select([pipe], [], [], 0)[0]:
            yield batch
            batch = []
    if batch:
        yield batch


def _answers(batch: list[bytes]) -> list[bytes]:
    try:
        return list(map(wire.encode, work_ahead(list(map(wire.decode_job, batch)))))
    except Exception:  # the worker does the job that failed itself, and deals with the error
        return [answer for job in batch for answer in _answers([job])] if len(batch) > 1 else [b""]


if __name__ == "__main__":
    main(int(sys.argv[1]))
