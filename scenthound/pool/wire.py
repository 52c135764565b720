"""What a worker and a process of its pool send each other: MessagePack, each message after its header."""

import struct

import msgspec

from scenthound.pool.jobs import Job, Result

#: The length of a job.
JOB = struct.Struct("<Q")
#: The length of a result, and the seconds that it took. An empty one says that the job could not be done.
#: The first is empty too, and says that the process is ready.
RESULT = struct.Struct("<Qd")

encode = msgspec.msgpack.Encoder().encode
decode_result = msgspec.msgpack.Decoder(Result).decode
_decode_job = msgspec.msgpack.Decoder(tuple[bool, Job]).decode


def encode_job(job: Job) -> bytes:
    """A body that came without a Content-Encoding is sent once."""
    is_plain = job.exchange is not None and job.exchange.body is job.body
    return encode((is_plain, msgspec.structs.replace(job, body=b"") if is_plain else job))


def decode_job(data: bytes) -> Job:
    is_plain, job = _decode_job(data)
    if is_plain and job.exchange:
        job.body = job.exchange.body
    return job
