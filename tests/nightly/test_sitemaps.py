import gzip
from collections import Counter

from tests.support.commands import crawl
from tests.support.servers import Reply, html


def urlset(urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def index(urls):
    return f"<sitemapindex>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


def filler(request):
    return html(request.path, f"The page at {request.path} is about {request.path * 3}.")


def test_indexes_and_feeds_are_each_read_once_and_cost_no_budget(site, tmp_path, backend):
    web, outside = site({"*": filler}), site()
    web.pages |= {
        "/robots.txt": f"User-agent: *\nDisallow: /private\nSitemap: {web.url('/index.xml')}",
        "/": '<link rel=alternate type="application/rss+xml" href="/feed">' + html("Home", "Welcome."),
        "/index.xml": index(map(web.url, ["/index.xml", "/inner.xml", "/map.xml"])),
        "/inner.xml": index(map(web.url, ["/index.xml", "/map.xml"])),
        "/map.xml": Reply(
            gzip.compress(urlset([web.url("/a?x=1&y=2"), web.url("/private"), outside.url()]).encode())
        ),
        "/feed": f"<rss><channel><item><link>{web.url('/news')}</link></item></channel></rss>",
    }
    crawl(tmp_path, web.url(), "--max-pages", 4, *backend)
    files = ["/", "/index.xml", "/inner.xml", "/map.xml", "/feed", "/a?x=1&y=2", "/news"]
    assert Counter(web.requested()) == Counter(files)
    assert not outside.hits


def test_a_sitemap_can_be_a_seed(site, tmp_path):
    web = site({"*": filler})
    web.pages["/map.xml"] = '<?xml version="1.0"?>\n' + urlset([web.url("/a"), web.url("/b")])
    crawl(tmp_path, web.url("/map.xml"), "--max-depth", 1)
    assert sorted(web.requested()) == ["/a", "/b", "/map.xml"]


def test_a_focused_crawl_reads_only_promising_sites_sitemaps_and_not_without_end(site, tmp_path):
    def about(subject):
        return lambda request: html(f"{subject} {request.path}", f"{subject} {request.path[1:] * 2} " * 20)

    good, poor = site({"*": about("otters rivers")}), site({"*": about("mortgage rates")})
    for web in (good, poor):
        files = [f"/map{number}.xml" for number in range(50)]
        web.pages |= {
            "/robots.txt": f"Sitemap: {web.url('/index.xml')}",
            "/index.xml": index(map(web.url, files)),
        }
        web.pages |= dict.fromkeys(files, urlset([web.url("/listed")]))
    links = [web.url(f"/{name}") for web in (good, poor) for name in ("one", "two", "three", "four", "five")]
    home = site({"/": html("Links", "Some pages.", links)})
    crawl(tmp_path, home.url(), "--topic", "otters rivers")
    assert "/listed" in good.requested() and sum(".xml" in path for path in good.requested()) < 10
    assert len(poor.requested()) == 5


def test_a_depth_limit_keeps_listed_urls_out(site, tmp_path):
    web = site({"*": filler})
    web.pages |= {"/robots.txt": f"Sitemap: {web.url('/map.xml')}", "/map.xml": urlset([web.url("/far")])}
    crawl(tmp_path, web.url(), "--max-depth", 1)
    assert web.requested() == ["/"]


def test_a_blogs_own_feed_is_read_and_not_each_posts_comments(site, tmp_path):
    def post(request):
        feeds = (
            f'<link rel=alternate type="application/rss+xml" href="{to}">'
            for to in (f"{request.path}.rss", "/rss")
        )
        return "".join(feeds) + filler(request)

    posts = ["/apples", "/pears", "/plums", "/figs"]
    web = site({"/": html("Home", "Posts.", posts), "/rss": "<rss></rss>"} | dict.fromkeys(posts, post))
    crawl(tmp_path, web.url())
    assert [path for path in web.requested() if "rss" in path] == ["/rss"]
