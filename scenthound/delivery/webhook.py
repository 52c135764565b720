"""Post batches of rows to a URL, signed as the Standard Webhooks specification says."""

import base64
import hmac
import os
import ssl
import time
import urllib.request
from http.client import HTTPException
from typing import NamedTuple

import msgspec

from scenthound import __version__
from scenthound.errors import ScenthoundError, UsageError
from scenthound.fetching.connections import trust
from scenthound.fetching.failures import retry_after
from scenthound.fetching.retry_policy import LONGEST_RETRY_AFTER, RetryPolicy
from scenthound.fetching.tls_advice import refused_certificate
from scenthound.options import Options
from scenthound.store.export import Row, iso_time
from scenthound.web.urls import locate

SECRET = "SCENTHOUND_WEBHOOK_SECRET"
#: Seconds before each further try, at the default --retry-for.
WAITS = (1, 2, 4, 8, 15, 30)
_PREFIX = "whsec_"
_MAKE_ONE = 'make one with: echo "whsec_$(openssl rand -base64 32)"'
_TOO_LARGE = 413


class _Answer(NamedTuple):
    """How one try ended."""

    status: int  # 0 if there was no response
    cause: str
    may_pass: bool
    wait: float = 0.0  # that the receiver asks for


class Webhook:
    """A URL that receives rows. Its path and query may hold a token, so only its origin is shown."""

    max_rows, max_bytes = 500, 1_000_000

    def __init__(self, url: str, options: Options) -> None:
        try:
            address = locate(url)
        except ValueError:
            raise UsageError("--deliver starts like a webhook's URL, but is not a valid one") from None
        self.address, self._origin, self._key = address.url, address.origin, _signing_key()
        self._timeout, self._scale = options.timeout, RetryPolicy(options.retry_for).scale
        # Without the usual handlers, it follows no redirect, and takes no status for an error.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        if self._origin.startswith("https"):
            self._opener.add_handler(urllib.request.HTTPSHandler(context=trust()))

    def __str__(self) -> str:
        return self._origin

    def send(self, rows: list[Row], about: Row) -> None:
        event = {"type": "scenthound.differences", "timestamp": iso_time(time.time())}
        body = msgspec.json.encode(event | {"data": about | {"rows": rows}})
        answer = self._post_until_final(body)
        if answer.status == _TOO_LARGE and len(rows) > 1:
            self.max_bytes = min(self.max_bytes, len(body) // 2)
            self.send(rows[: len(rows) // 2], about)
            self.send(rows[len(rows) // 2 :], about)
        elif not 200 <= answer.status < 300:
            raise ScenthoundError(answer.cause)

    def _post_until_final(self, body: bytes) -> _Answer:
        message_id = f"msg_{os.urandom(12).hex()}"
        for wait in WAITS:
            answer = self._post(message_id, body)
            if not answer.may_pass or answer.wait > LONGEST_RETRY_AFTER:
                return answer
            time.sleep(max(wait * self._scale, answer.wait))
        answer = self._post(message_id, body)
        return answer._replace(cause=f"{answer.cause}, on the last of {len(WAITS) + 1} tries")

    def _post(self, message_id: str, body: bytes) -> _Answer:
        timestamp = str(int(time.time()))
        signature = hmac.digest(self._key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "user-agent": f"Scenthound/{__version__}",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        request = urllib.request.Request(self.address, body, headers)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                status = response.status
                wait = retry_after({name.lower(): value for name, value in response.headers.items()})
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, ssl.SSLCertVerificationError):
                return _Answer(0, refused_certificate(reason), False)
            return _Answer(0, getattr(reason, "strerror", None) or str(reason), True)
        cause = f"it answered {status}" + ", and redirects are not followed" * (300 <= status < 400)
        return _Answer(status, cause, status in (408, 425, 429) or status >= 500, wait or 0.0)


def _signing_key() -> bytes:
    secret = os.environ.get(SECRET, "").strip()
    if not secret.removeprefix(_PREFIX):
        raise UsageError(f"--deliver to a webhook needs {SECRET}, to sign with; {_MAKE_ONE}")
    if not secret.startswith(_PREFIX):
        return os.fsencode(secret)
    encoded = secret.removeprefix(_PREFIX)
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise UsageError(f"{SECRET} starts with {_PREFIX}, but the rest is not base64; {_MAKE_ONE}") from None
