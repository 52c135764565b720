// Keeps a page current while one of its elements has data-refresh="SECONDS".

import { alertWith, pageOf, takeParts } from "./parts.js";

let isFollowing = false;
let underWay = new AbortController();

export async function follow() {
  if (isFollowing) return;
  isFollowing = true;
  for (let asking; (asking = document.querySelector("[data-refresh]")); ) {
    await new Promise((wake) => setTimeout(wake, 1000 * asking.dataset.refresh));
    if (document.hidden || document.querySelector("#hold:checked, form[aria-busy]")) continue;
    await refresh(asking).then(() => document.getElementById("offline")?.remove(), warn);
  }
  isFollowing = false;
}

// What a refresh has asked for before a change must not arrive after it.
export function dropRefresh() {
  underWay.abort();
  underWay = new AbortController();
}

async function refresh(asking) {
  const signal = AbortSignal.any([underWay.signal, AbortSignal.timeout(30_000)]);
  const response = await fetch(location.href, { signal });
  if (!response.ok) throw new Error(response.statusText);
  const page = await pageOf(response);
  if (!page.getElementById(asking.id)) return location.reload(); // it has become another page
  document.title = page.title;
  await takeParts(page);
}

// Without the server nothing is known of the crawl, so its state must not go on being shown.
function warn(error) {
  if (error.name === "AbortError" || document.getElementById("offline")) return;
  const now = new Date().toLocaleTimeString();
  alertWith("offline", `The server has not answered since ${now}. This page is out of date.`);
  for (const state of document.querySelectorAll(".state")) {
    Object.assign(state, { className: "badge state unknown", textContent: "unknown" });
  }
}
