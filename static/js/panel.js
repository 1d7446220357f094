// The plugins dialog and the Slack drawer. Each is a form with requests of its
// own, so that a slow upstream never holds up the form beneath it.

import { onHtmx } from "./htmx.js";
import { finishDialog, inputsOf, protectTyping, snapshot } from "./typing.js";

const pollInterval = 700;

/** @param {HTMLElement | null} form */
const post = (form) => form?.dispatchEvent(new Event("change"));

for (const form of document.querySelectorAll("form[data-panel]")) {
  if (form instanceof HTMLFormElement) drive(form, form.closest("dialog"));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLDialogElement | null} dialog It is missing where the panel is a page.
 */
function drive(form, dialog) {
  const waiting = form.innerHTML;
  let sent = snapshot(form);
  let afterMerge = () => {};
  let busy = false;
  let opening = false;
  /** The request under way left before the window was last opened. */
  let outdated = false;
  /** The last post did not reach the draft. */
  let lost = false;

  /** @type {typeof onHtmx} */
  const on = (name, listener) => onHtmx(name, (ctx, event) => ctx.sourceElement === form && listener(ctx, event));

  dialog?.addEventListener("berth:open", (event) => {
    // What it last showed may be for another Harness or credential.
    form.innerHTML = waiting;
    form.querySelector("[name=seen]")?.setAttribute("value", /** @type {CustomEvent<string>} */ (event).detail);
    opening = outdated = true;
    dialog.showModal();
    post(form);
  });

  dialog?.addEventListener("close", () => post(document.getElementById("agent-form")));

  on("htmx:before:request", ({ request }) => {
    request.body = inputsOf(form, request.body.get("do"));
    // A typed token is in the page alone, and Codex's catalogue may need it.
    const key = document.getElementById("api-key");
    if (key instanceof HTMLInputElement) request.body.set(key.name, key.value);
    sent = snapshot(form);
    busy = lost = true;
    outdated = false;
  });

  // Something other than Berth may answer, such as a proxy's error page.
  on("htmx:after:request", ({ text = "", hx }, event) => {
    lost = !text.includes(`id="${form.id}"`) && hx?.retarget === undefined && hx?.redirect === undefined;
    if (lost || outdated) event.preventDefault();
  });

  on("htmx:before:swap", (ctx, event) => {
    const reply = event.detail.tasks[0]?.fragment;
    const wantsFocus = reply?.querySelector("[autofocus]");
    wantsFocus?.removeAttribute("autofocus");
    const restoreTyping = reply?.querySelector("[data-panel]") ? protectTyping(form, sent) : () => {};
    const hadFocus = form.contains(document.activeElement);
    afterMerge = () => {
      restoreTyping();
      const inner = ctx.request.submitter?.closest("dialog");
      if (inner !== dialog) finishDialog(inner);
      const first = form.querySelector("input:not([type=hidden])") ?? form.querySelector("button:not([hidden])");
      const fallback = opening || (hadFocus && !form.contains(document.activeElement)) ? first : null;
      /** @type {HTMLElement | null} */ (document.getElementById(wantsFocus?.id ?? "") ?? fallback)?.focus();
      opening = false;
    };
  });

  on("htmx:after:swap", () => afterMerge());

  on("htmx:finally:request", () => {
    busy = false;
    form.querySelector("[data-unsaved]")?.toggleAttribute("hidden", !lost);
    if (!dialog) {
      if (form.hasAttribute("data-closes")) location.assign(form.action.replace(/&panel=\w+/, ""));
    } else if (!dialog.open) {
      post(document.getElementById("agent-form"));
    } else if (form.hasAttribute("data-closes")) {
      form.removeAttribute("data-closes");
      dialog.close();
    }
  });

  form.addEventListener("input", (event) => event.target instanceof Element && event.target.hasAttribute("data-whole") && event.stopPropagation(), { capture: true });

  // After a lost reply only the inputs are sent again. A button is never pressed for anyone.
  setInterval(() => !busy && (lost || (dialog?.open !== false && form.querySelector("[data-polls]"))) && post(form), pollInterval);
}
