import pytest

from scenthound.outcomes import Outcome
from tests.extract.documents import prose, reading, urls

STORY = prose(1, 40)
MENU = '<a href="/">Home</a> <a href="/shop">Shop</a> <a href="/about">About</a>'
FURNITURE = [
    f"<nav>{MENU}</nav>",
    f"<header>Acme {MENU}</header>",
    f'<div id="topNav">{MENU}</div>',
    f'<ul class="site-menu"><li>{MENU}</ul>',
    f'<div class="related-posts">See {MENU}</div>',
    f"<aside>{prose(2, 120)}</aside>",
    '<div class="sidebar">Popular this week</div>',
    '<div role="contentinfo">Acme Ltd</div>',
    "<footer>Acme Ltd</footer>",
    f'<div id="cookie-banner">We use cookies. {prose(3, 150)} <button>Accept</button></div>',
    '<div class="ad-slot">Buy shoes</div>',
    '<div class="banner">Buy shoes</div>',
    '<p style="display: none">hidden</p><p hidden>hidden</p>',
    "<script>var a</script><style>p {}</style><template>x</template><!-- note -->",
    "<noscript>Please enable JavaScript</noscript>",
    "<select><option>English</select>",
]


@pytest.mark.parametrize("furniture", FURNITURE, ids=lambda html: html[:28])
def test_furniture_is_left_out(furniture):
    assert reading(f"<body>{furniture}<h1>Kites</h1><p>{STORY}</p>{furniture}").text == f"Kites\n{STORY}"


def test_unnamed_menus_above_the_heading_and_small_print_are_left_out():
    page = reading(f"<table><tr><td>{MENU}<td><h1>Kites</h1>{STORY}</table><p>© 1997 Acme")
    assert page.text == f"Kites\n{STORY}"
    assert urls(page) == ["/", "/shop", "/about"]


@pytest.mark.parametrize("tag", ["main", "article", "div role=main"])
def test_a_declared_main_part_is_all_there_is(tag):
    assert reading(f"<p>Welcome</p><{tag}>{STORY}</{tag.split()[0]}><p>Goodbye").text == STORY


@pytest.mark.parametrize(
    "content",
    [
        '<div class="menu-item">Pea soup</div>',
        '<div class="cookie">Pea soup</div>',
        '<div class="card-header">Pea soup</div>',
        '<div class="share-price">Pea soup</div>',
        '<div class="has-sidebar">Pea soup</div>',
        '<div class="css-1ad3f">Pea soup</div>',
        '<section id="sidebar-options">Pea soup</section>',
        '<h2 id="navigation">Pea soup</h2>',
        '<button aria-expanded="false">Pea soup</button>',
        '<aside class="footnote">Pea soup</aside>',
        "<article>Pea soup</article>",
    ],
)
def test_content_that_only_sounds_like_furniture_is_kept(content):
    assert reading(f"<h1>Lunch</h1><p>{STORY}</p>{content}").text.endswith("\nPea soup")


def test_a_wrapper_named_after_furniture_is_kept():
    page = reading(f'<div class="sidebar-wrap"><div class="sidebar">{MENU}</div><h1>Kites</h1>{STORY}</div>')
    assert page.text == f"Kites\n{STORY}"


@pytest.mark.parametrize("wrapper", ["ul", "nav"])
def test_a_page_that_is_only_a_list_of_links_keeps_it(wrapper):
    page = reading(f"<h1>Index</h1><{wrapper}>{MENU}</{wrapper}><footer>Acme</footer>")
    assert page.text == "Index\nHome Shop About"
    assert [link.at for link in page.links] == [6, 11, 16]


def test_a_block_is_a_line():
    page = reading(
        "<h1>A</h1>b<b>c</b> \n d&nbsp;&amp;\x07<br>e<ul><li>f<li>g</ul><pre>h\n  i</pre>"
        "<table><tr><td>j<td>k<tr><td>l</table>"
    )
    assert page.text.split("\n") == ["A", "bc d &", "e", "f", "g", "h", "i", "j | k", "l"]


def test_links_know_their_place_in_the_main_text():
    page = reading(
        '<nav><a href="/a">Menu</a> <a href="/b"><img alt="Bees"></a></nav>'
        '<p>Über 鸟 <a href="/a">\n red <b>ants</b> </a> and more</p><a href="/c">Cats<p>purr</p></a>'
    )
    ants, bees, cats = page.links
    assert [(link.anchor, link.at) for link in page.links] == [
        ("red ants", 7),
        ("Bees", -1),
        ("Cats purr", 25),
    ]
    assert page.around(ants, 9).split() == ["Über", "鸟", "and", "more"]
    assert (page.around(bees), page.text[cats.at :]) == ("", "Cats\npurr")


@pytest.mark.parametrize(
    "html",
    [
        '<div id="root"></div><script src="/app.js"></script>',
        f'<nav>{MENU}</nav><div id="app">Loading…</div><footer>Acme</footer><script src="/a.js"></script>',
        f"<nav>{MENU}</nav><noscript>You need to enable JavaScript.</noscript><script></script>",
        "<p>Loading...</p><script>start()</script>",
        *(
            f"<header><img src=logo.png><nav>{MENU}</nav></header><h1>Kites of the world</h1>{placeholder}"
            "<footer>© Acme</footer><script src=/app.js></script>"
            for placeholder in (
                "<p>Loading...</p>",
                "<div>Inhalt wird geladen …</div>",
                "<p>読み込み中</p>",
                "<p>Loading your kites, please wait</p>",
                '<div id="view"></div>',
                "<main></main>",
                '<div class="Spinner_ring__x1"><img src=wheel.gif></div>',
                '<section aria-busy="true"><div></div></section>',
            )
        ),
    ],
)
def test_pages_built_by_javascript_are_empty_shells(html):
    assert reading(html).outcome is Outcome.EMPTY_SHELL


@pytest.mark.parametrize(
    "html",
    [
        f'<div id="root"><p>{STORY}</p></div><script src="/app.js"></script>',
        '<div id="app"><p>Closed on Mondays.</p></div><script src="/app.js"></script>',
        f'<div id="root"></div><noscript>{prose(4)}</noscript><script src="/app.js"></script>',
        "<p>Closed on Mondays.</p><noscript>Please enable JavaScript</noscript><script>count()</script>",
        '<img src="/cat.jpg"><script>count()</script>',
        "",
        f'<h1>Kites</h1><div id="list">{MENU}</div><script>count()</script>',
        '<h1>Search</h1><form><input></form><div id="search-results"></div><script src=/s.js></script>',
        '<h1>A kite</h1><img src="/kite.jpg"><div id="likes"></div><script>count()</script>',
        '<h1>Loading bay</h1><p>Loading takes an hour.</p><div id="map"></div><script>count()</script>',
    ],
    ids=range(10),
)
def test_short_or_prebuilt_pages_are_not(html):
    assert reading(html).outcome is Outcome.STORED


def digest(part):
    return reading(f"<title>Kites</title><h1>Kites</h1><p>{STORY}</p>{part}").content_hash


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>Page generated at 2026-01-01 10:15:02", "<p>Page generated at 2026-01-02 23:59:59"),
        ("<p>Current time: 9:15 am", "<p>Current time: 11:40 pm"),
        ("<p>Last updated: 31 January 2026", "<p>Last updated: 1 February 2026"),
        ("<p>Thursday, January 1, 2026", "<p>Friday, January 2, 2026"),
        ("<p>Hello, Thu, 01 Jan 2026 10:00:00 GMT", "<p>Hello, Fri, 02 Jan 2026 03:10:09 GMT"),
        ("<p>Stand 2026-01-01T10:00:00.123+00:00", "<p>Stand 2026-01-02T11:01:01.9+00:00"),
        ("<p>Rendered in 0.023 seconds, 12 queries", "<p>Rendered in 0.4 seconds, 9 queries"),
        ("<p>You are visitor number 999", "<p>You are visitor number 1,000"),
        ("<p>Views: 17 | 3 users online", "<p>Views: 1.2k | 14 users online"),
        ("<p>This page has been viewed 41 times.", "<p>This page has been viewed 42 times."),
        ("<p>Posted 5 minutes ago", "<p>Posted an hour ago"),
        ('<span id="counter">000123</span>', '<span id="counter">000124</span>'),
        ("<p>Advertisement: cheap flights", "<p>Advertisement: new shoes"),
        ('<div class="advert">Flights</div>', '<div class="advert">Shoes</div>'),
        ("<p>Today: <volatile>rain</volatile>", "<p>Today: <volatile>sun <b>all day</b></volatile>"),
        ("<volatile><p>One</p></volatile>", "<volatile><p>Two</p><p>Three</p></volatile>"),
        (f"<p>{STORY} Visitors: 7", f"<p>{STORY} Visitors: 8"),
        ("<p>a  b</p>", "<div>a\n<i>b</i></div>"),
    ],
    ids=lambda html: html[-24:],
)
def test_what_is_volatile_makes_no_new_hash(before, after):
    assert digest(before) == digest(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>Price: $20", "<p>Price: $25"),
        ("<p>Now 20 euros", "<p>Now 25 euros"),
        ("<p>Today: 19.99", "<p>Today: 24.99"),
        ("<p>$20, 153 views", "<p>$25, 153 views"),
        ("<p>Updated 1 May 2026, 20 euros", "<p>Updated 1 May 2026, 25 euros"),
        ("<p>Open 9:00-17:00", "<p>Open 10:00-17:00"),
        ("<p>The concert is on 3 May 2026 at 19:30", "<p>The concert is on 4 May 2026 at 19:30"),
        ("<p>Date: 3 May 2026", "<p>Date: 4 May 2026"),
        ("<p>World record 2:01:09", "<p>World record 2:00:35"),
        ("<p>Version 1.2.3", "<p>Version 1.2.4"),
        ("<p>3 in stock", "<p>4 in stock"),
        ("<p>Ad-hoc networks", "<p>Ad-hoc queries"),
        ("<volatile>x</volatile> yes", "<volatile>x</volatile> no"),
        ("", "<p>A new paragraph."),
    ],
)
def test_a_real_change_makes_a_new_hash(before, after):
    assert digest(before) != digest(after)


def test_the_title_counts_and_volatile_text_is_still_stored():
    page = reading("<title>A</title><p>It is <volatile>raining</volatile>")
    assert page.text == "It is raining"
    assert page.content_hash != reading("<title>B</title><p>It is <volatile>raining</volatile>").content_hash
