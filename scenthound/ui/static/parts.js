// Brings a page's parts, the elements with data-part, up to date. Only those that changed are
// replaced, so that focus, scrolling and open details stay.

export async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export async function takeParts(page) {
  const hadTarget = target();
  for (const fresh of page.querySelectorAll("[id]")) {
    const old = document.getElementById(fresh.id);
    if (!old || !("part" in old.dataset || "part" in fresh.dataset)) continue;
    for (const details of old.querySelectorAll("details[id]")) {
      page.getElementById(details.id)?.toggleAttribute("open", details.open);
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
  if (!hadTarget) target()?.scrollIntoView();
}

// A notice at the top of the window, which stays until it is removed by its id.
export function alertWith(id, message) {
  document.getElementById(id)?.remove();
  const notice = Object.assign(document.createElement("p"), { id, className: "notice bad pinned" });
  notice.setAttribute("role", "alert");
  notice.textContent = message;
  document.body.prepend(notice);
}

function controls(part) {
  return [...part.querySelectorAll("a, button, summary, [tabindex]")];
}

function target() {
  return document.getElementById(new URLSearchParams(`id=${location.hash.slice(1)}`).get("id"));
}
