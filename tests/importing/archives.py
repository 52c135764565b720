"""WARC files as warcio writes them."""

import io

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.servers import html
from tests.support.webs import prose

HTML = [("Content-Type", "text/html; charset=utf-8")]


def page(name, links=(), words="honey"):
    return html(f"Page {name}", f"{words} {prose(name)}", links).encode()


class Archive:
    """Collects records. Each of `members` is one record's bytes."""

    def __init__(self, gzip=True):
        self.gzip, self.members = gzip, []

    def record(self, url, kind, body=b"", head=None, day=1, content_type="", **fields):
        out = io.BytesIO()
        writer = WARCWriter(out, gzip=self.gzip)
        fields = {f"WARC-{name.replace('_', '-')}": value for name, value in fields.items()}
        fields["WARC-Date"] = f"2024-03-{day:02}T12:00:00Z"
        record = writer.create_warc_record(
            url, kind, io.BytesIO(body), len(body), content_type, warc_headers_dict=fields, http_headers=head
        )
        writer.write_record(record)
        self.members.append(out.getvalue())
        return record.rec_headers

    def response(self, url, body=b"", status="200 OK", headers=HTML, kind="response", **keywords):
        return self.record(url, kind, body, StatusAndHeaders(status, list(headers), "HTTP/1.1"), **keywords)

    def save(self, path):
        path.write_bytes(b"".join(self.members))
        return path
