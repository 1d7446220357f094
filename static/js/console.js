// What every page does beyond its HTML. Each page also works without it.

import "./chat.js";
import "./follow.js";
import { htmx, onHtmx } from "./htmx.js";

// Whether a disclosure or a dialog is open is the reader's business. A reply
// may open one, but never closes it.
htmx.registerExtension("keep-open", {
  htmx_before_morph_attr: (_, { attrName, newValue }) => !(attrName === "open" && newValue === null),
});

// A button shows that its request is under way.
onHtmx("htmx:before:request", ({ request }) => request.submitter?.toggleAttribute("data-pending", true));
onHtmx("htmx:finally:request", (ctx) => {
  if (!ctx.hx?.redirect) ctx.request.submitter?.removeAttribute("data-pending");
});

// A refusal is shown over the page, where an open confirmation would cover it.
onHtmx("htmx:response:error", ({ hx, sourceElement }) => {
  if (hx?.retarget === "#toasts") sourceElement.closest("dialog")?.close();
});

onHtmx("htmx:error", (ctx) => {
  const notice = document.querySelector("template#unreachable");
  if (ctx.request.submitter && !ctx.sourceElement.hasAttribute("data-recovers") && notice instanceof HTMLTemplateElement) {
    document.getElementById("toasts")?.replaceChildren(notice.content.cloneNode(true));
  }
});

// The server ends a live stream with the page to go to, if there is one.
document.addEventListener("berth:end", (event) => {
  const page = /** @type {CustomEvent<{data: string}>} */ (event).detail.data;
  if (page) location.replace(page);
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  event.target.closest("[data-dismiss]")?.closest(".notice")?.remove();
  closeMenus(event.target);

  // A link to a field opens whatever hides it and puts the caret in it.
  const link = event.target.closest('a[href^="#"]');
  const field = document.getElementById(link?.getAttribute("href")?.slice(1) ?? "");
  if (field) {
    event.preventDefault();
    for (let fold = field.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
    field.focus();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
});

/** @param {Element | null} clicked A menu that holds this stays open. */
function closeMenus(clicked) {
  for (const menu of document.querySelectorAll("details[data-menu][open]")) {
    if (!menu.contains(clicked)) menu.removeAttribute("open");
  }
}
