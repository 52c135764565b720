// Posts a form that has data-in-place without leaving the page. The attribute may name another
// page to take the new parts from. A control with data-key is also pressed by that key.

import { alertWith, pageOf, takeParts } from "./parts.js";
import { dropRefresh, follow } from "./refresh.js";

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!("inPlace" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return; // a second press would answer for what has not been seen yet
  const body = new URLSearchParams(new FormData(form, submitter));
  if (form.dataset.inPlace) body.set("onward", form.dataset.inPlace);
  dropRefresh();
  form.ariaBusy = "true";
  try {
    const response = await fetch(submitter?.getAttribute("formaction") ?? form.action, { method: "POST", body });
    const page = await pageOf(response);
    if (response.status === 401) return location.reload();
    if (!response.ok) return alertWith("refused", page.querySelector("main [role=alert]")?.textContent ?? page.body.textContent);
    document.getElementById("refused")?.remove();
    await takeParts(page);
    follow();
  } catch {
    alertWith("refused", "The server has not answered, so that may not have been saved.");
  } finally {
    form.ariaBusy = null;
  }
});

// A page that Back brings from the browser's memory still has what was typed to leave it.
addEventListener("pageshow", (event) => {
  if (event.persisted) for (const form of document.querySelectorAll("form[autocomplete=off]")) form.reset();
});

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, textarea")) return;
  const key = event.key?.toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  control.click();
});
