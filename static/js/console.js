// What every page does beyond its HTML. Each page also works without it.

import "./chat.js";
import "./follow.js";
import "./import.js";
import { htmx, onHtmx } from "./htmx.js";

// Whether a disclosure or a dialog is open is the reader's business. A reply
// may open one, but never closes it.
htmx.registerExtension("keep-open", {
  htmx_before_morph_attr: (_, { attrName, newValue }) => !(attrName === "open" && newValue === null),
});

/** @type {Set<HTMLElement>} The buttons whose request is under way, or is leading to another page. */
const pending = new Set();
/** Where the live stream has said to go. */
let nextPage = "";

onHtmx("htmx:before:request", ({ request: { submitter } }) => {
  if (!submitter) return;
  pending.add(submitter);
  submitter.toggleAttribute("data-pending", true);
});

onHtmx("htmx:finally:request", ({ request: { submitter }, hx }) => {
  if (!submitter || hx?.redirect) return;
  pending.delete(submitter);
  submitter.removeAttribute("data-pending");
  moveOn();
});

document.addEventListener("berth:end", (event) => {
  nextPage = /** @type {CustomEvent<{data: string}>} */ (event).detail.data;
  moveOn();
});

// The stream can hear of a change before the button that made it has its reply,
// and that reply knows better where to go.
function moveOn() {
  if (nextPage && pending.size === 0) location.replace(nextPage);
}

// Where the tabs scroll, the current one is brought into view, again if the window's width changes.
const tab = document.querySelector(".tabs > [aria-current]");
if (tab?.parentElement) {
  const row = tab.parentElement;
  new ResizeObserver(() => {
    const box = tab.getBoundingClientRect();
    row.scrollLeft += box.left - row.getBoundingClientRect().left - (row.clientWidth - box.width) / 2;
  }).observe(row);
}

// Back may show a page as it was left, in the middle of a request.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());

// A refusal is shown over the page, where an open dialog would cover it. The
// dialog keeps its text for another try.
onHtmx("htmx:response:error", ({ hx, sourceElement, request }) => {
  if (hx?.retarget === "#toasts") (request.submitter ?? sourceElement).closest("dialog")?.close("kept");
});

// Otherwise a closed dialog forgets a Secret's value.
document.addEventListener(
  "close",
  ({ target: dialog }) => {
    if (!(dialog instanceof HTMLDialogElement)) return;
    const values = /** @type {NodeListOf<HTMLTextAreaElement>} */ (dialog.querySelectorAll("[data-secret]"));
    if (dialog.returnValue !== "kept") values.forEach((input) => (input.value = ""));
    dialog.returnValue = "";
  },
  { capture: true },
);

// A reply that shows something once cannot redirect, so its dialog is still there.
// It closes first, to let the reply take the focus, and is emptied last.
onHtmx("htmx:before:swap", (ctx) => acceptedForm(ctx)?.closest("dialog")?.close());
onHtmx("htmx:after:swap", (ctx) => acceptedForm(ctx)?.reset());

/** @param {import("./htmx.js").RequestContext} ctx */
function acceptedForm({ sourceElement: form, response }) {
  return response?.status === 200 && form instanceof HTMLFormElement && form.matches("dialog form:not([data-panel])") ? form : null;
}

onHtmx("htmx:error", (ctx) => {
  const notice = document.querySelector("template#unreachable");
  if (ctx.request.submitter && !ctx.sourceElement.hasAttribute("data-recovers") && notice instanceof HTMLTemplateElement) {
    document.getElementById("toasts")?.replaceChildren(notice.content.cloneNode(true));
  }
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  event.target.closest("[data-dismiss]")?.closest(".notice")?.remove();
  closeMenus(event.target);
  copy(event.target.closest("[data-copy]"));
  if (!("command" in HTMLButtonElement.prototype)) runCommand(event.target.closest("[commandfor]"));

  // A link to a field opens whatever hides it and puts the caret in it.
  const link = event.target.closest('a[href^="#"]');
  const field = document.getElementById(link?.getAttribute("href")?.slice(1) ?? "");
  if (field) {
    event.preventDefault();
    for (let fold = field.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
    field.focus();
  }
});

// Enter in a search box or a dialog must not submit the form around it.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement) || event.target.dataset.enter === undefined) return;
  event.preventDefault();
  document.getElementById(event.target.dataset.enter)?.click();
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

/**
 * Opens or closes a dialog, in a browser whose buttons cannot do that themselves.
 * @param {Element | null} button
 */
function runCommand(button) {
  const dialog = document.getElementById(button?.getAttribute("commandfor") ?? "");
  if (!(dialog instanceof HTMLDialogElement)) return;
  if (button?.getAttribute("command") === "close") dialog.close();
  else dialog.showModal();
}

/**
 * Copies the input that a button names. Over plain HTTP there is no clipboard, so it is left selected.
 * @param {Element | null} button
 */
function copy(button) {
  const input = document.getElementById(button?.getAttribute("data-copy") ?? "");
  if (!button || !(input instanceof HTMLInputElement)) return;
  input.select();
  void navigator.clipboard?.writeText(input.value).then(() => (button.textContent = "Copied"), () => input.focus());
}
