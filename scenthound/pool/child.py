"""A process of the pool. It does the jobs on its standard input, in order, until that ends."""

import ctypes
import gc
import os
import signal
import sys
import time

from scenthound.pool import wire
from scenthound.pool.jobs import Job, work_ahead

_PR_SET_PDEATHSIG = 1
_WARM_UP = Job(b"<p>" + b"So much is imported and compiled late. " * 20, "http://example.invalid/", {})


def main(max_seconds: int) -> None:
    # In the middle of a job, it would not notice that its worker has been killed.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    jobs, results = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(result: bytes, seconds: float) -> None:
        results.write(wire.RESULT.pack(len(result), seconds) + result)
        results.flush()

    work_ahead(_WARM_UP)
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    send(b"", 0.0)
    while header := jobs.read(wire.JOB.size):
        job, began = jobs.read(*wire.JOB.unpack(header)), time.monotonic()
        signal.alarm(max_seconds)  # which ends it on other systems
        try:
            result = wire.encode(work_ahead(wire.decode_job(job)))
        except Exception:  # the worker does the job itself, and deals with the error
            result = b""
        signal.alarm(0)
        send(result, time.monotonic() - began)


if __name__ == "__main__":
    main(int(sys.argv[1]))
