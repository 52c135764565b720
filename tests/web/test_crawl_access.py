"""Scope, secrets, TLS and users' files, through the command."""

import gzip
import os
import ssl
from base64 import b64encode

import trustme

from tests.support.commands import crawl, exported
from tests.support.servers import Reply
from tests.web.crawls import page, records, redirect


def everything_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return b"".join(gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)


def test_secrets_reach_their_host_and_nothing_else(site, tmp_path):
    other = site({"/": page("other"), "/redirected": page("redirected")})
    mine = site({"/away": redirect(other.url("/redirected")), "/example": page("example")})
    mine.pages["/"] = Reply(
        page("mine", "/away", other.url()), headers={"Set-Cookie": "theirs=Pw0rd; Path=/away"}
    )
    (tmp_path / "seeds.txt").write_text(mine.url().replace("//", "//me:Pw0rd@"))
    (tmp_path / "c.toml").write_text(f'header = ["{mine.host} X-Key: Pw0rd"]\nscope = "site"')
    done = crawl(
        tmp_path / "out",
        *("--seeds", tmp_path / "seeds.txt", "--config", tmp_path / "c.toml", "--scope", "any"),
        *("--example", mine.url("/example").replace("//", "//me:Pw0rd@")),
        *("--cookie", f"{mine.host} session=Pw0rd", "-s", "LOG_LEVEL=DEBUG"),
    )
    basic = b64encode(b"me:Pw0rd").decode()
    for hit in mine.hits:
        assert (hit.headers["x-key"], hit.headers["authorization"]) == ("Pw0rd", f"Basic {basic}")
        assert "session=Pw0rd" in hit.headers["cookie"]
    assert sorted(other.requested()) == ["/", "/redirected"]  # the command line's scope won
    stored = everything_in(tmp_path / "out").decode("latin-1")
    assert "WARC/1.1" in stored
    for place in (repr(other.hits), stored, done.stdout, done.stderr):
        assert "Pw0rd" not in place and basic not in place


def test_names_in_a_windows_file_under_the_c_locale_through_a_proxy(site, tmp_path):
    """Names under .localhost resolve without a name server, and the proxy answers for all of them."""
    spellings = ["http://a.localhost:80/p", "http://a.localhost:/p", "http://A.LOCALHOST/p"]
    links = [*spellings, "http://my_club.a.localhost/", "/no.zip", "/other", *(f"/p{n}" for n in "abcd")]
    proxy = site({"http://xn--bcher-kva.localhost/": page("books", *links)})
    (tmp_path / "seeds.txt").write_text("# mine\r\n\r\nbücher.localhost\r\nGood sites, all.\r\n", "utf-16")
    done = crawl(
        tmp_path / "out",
        *("--seeds", tmp_path / "seeds.txt", "--proxy", f"http://me:Pw0rd@{proxy.host}", "--scope", "any"),
        *("--allow", "/p|club|zip", "--deny", r"\.zip$", "--max-per-host", 3, "--order", "bfs"),
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )
    urls = [url for url in proxy.requested() if not url.endswith("/robots.txt")]
    own = [url for url in urls if "bcher" in url]
    assert sorted(set(urls) - set(own)) == ["http://a.localhost/p", "http://my_club.a.localhost/"]
    assert len(urls) == 5 and all("/p" in url for url in own[1:])
    assert "line 4" in done.stderr
    assert b"Pw0rd" not in everything_in(tmp_path / "out")


def test_tls_is_verified_and_a_dead_scheme_does_not_block_its_host(site, tmp_path):
    def secure(authority, pages):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        return site(pages, tls=context)

    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    good, forged = secure(trusted, {"/": page("good")}), secure(trustme.CA(), {"/": page("forged")})
    plain = site({"/next": page("next")})
    plain.pages["/"] = page("plain", f"https://{plain.host}/", "/next")
    done = crawl(
        tmp_path / "out",
        *(good.url(), forged.url(), plain.url(), "--timeout", 3),
        env=os.environ | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")},
    )
    assert {row["title"] for row in exported(tmp_path / "out")} == {"good", "plain", "next"}
    assert not forged.hits and "certificate" in done.stdout + done.stderr
    assert records(tmp_path / "out")[f"https://{plain.host}/"].outcome in ("tls-error", "timeout")
