// Keeps a page current while one of its elements has data-refresh="SECONDS". Only the parts that
// changed are replaced, so that focus, scrolling and open details stay. All pages work without this.

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-part]")) {
    const old = document.getElementById(fresh.id);
    if (!old) continue;
    for (const details of old.querySelectorAll("details[id][open]")) {
      page.getElementById(details.id)?.setAttribute("open", "");
    }
    if (old.outerHTML === fresh.outerHTML) continue;
    document.adoptNode(fresh);
    await Promise.allSettled([...fresh.querySelectorAll("img")].map((image) => image.decode()));
    const focused = controls(old).indexOf(document.activeElement);
    const scrolled = old.querySelector(".scroll")?.scrollLeft;
    old.replaceWith(fresh);
    controls(fresh)[focused]?.focus({ preventScroll: true });
    fresh.querySelector(".scroll")?.scrollTo(scrolled, 0);
  }
}

function controls(part) {
  return [...part.querySelectorAll("a, button, summary, [tabindex]")];
}

// Without the server nothing is known of the crawl, so its state must not go on being shown.
function warn() {
  if (document.getElementById("offline")) return;
  const notice = Object.assign(document.createElement("p"), { id: "offline", className: "notice bad" });
  notice.setAttribute("role", "alert");
  notice.textContent = `The server has not answered since ${new Date().toLocaleTimeString()}. This page is out of date.`;
  document.body.prepend(notice);
  for (const state of document.querySelectorAll(".state")) {
    Object.assign(state, { className: "badge state unknown", textContent: "unknown" });
  }
}

async function follow() {
  for (let asking; (asking = document.querySelector("[data-refresh]")); ) {
    await new Promise((wake) => setTimeout(wake, 1000 * asking.dataset.refresh));
    if (document.hidden || document.getElementById("hold")?.checked) continue;
    await refresh().then(() => document.getElementById("offline")?.remove(), warn);
  }
}

follow();
