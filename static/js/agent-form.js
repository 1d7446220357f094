// The Create Agent form's side of its conversation with the server.
//
// htmx queues the form's requests, so replies arrive in order. This script
// makes each request carry the form as it is when its turn comes, keeps what is
// typed meanwhile, and notices when a reply is lost.

import { onHtmx } from "./htmx.js";
import { clear, finishDialog, inputsOf, protectTyping, snapshot } from "./typing.js";

/** @typedef {import("./htmx.js").RequestContext} RequestContext */

const retryDelay = 3000;
const catchUpDelay = 400;
const pollInterval = 2000;
const savedOnLeaving = "berth:saved-on-leaving";
const form = /** @type {HTMLFormElement} */ (document.getElementById("agent-form"));

let sent = snapshot(form);
let afterMerge = () => {};
/** @type {HTMLElement | null} The button whose request is queued or under way. */
let pressed = null;
/** A submit's reply was lost, and the journal has not been read since. */
let outcomeUnknown = false;
/** The server has not confirmed the latest text. */
let unsaved = false;
let saving = false;
/** The last post did not reach the draft. */
let saveFailed = false;

/**
 * @param {string} name
 * @param {(ctx: RequestContext, event: import("./htmx.js").HtmxEvent) => void} listener
 */
function on(name, listener) {
  onHtmx(name, (ctx, event) => ctx.sourceElement === form && listener(ctx, event));
}

on("htmx:config:request", ({ request: { submitter }, sourceEvent }, event) => {
  // Another request has carried this input by now, and a second reply would wipe what a button has just shown.
  if (sourceEvent.type === "input" && !unsaved) return event.preventDefault();
  if (!submitter) return;
  if (pressed) return event.preventDefault();
  pressed = submitter;
  showState();
});

on("htmx:before:request", ({ request }) => {
  request.body = inputsOf(form, request.body.get("do"));
  sent = snapshot(form);
  unsaved = false;
  saving = true;
});

// Something other than Berth may answer, such as a proxy's error page.
on("htmx:after:request", (ctx, event) => {
  if (!isRecognised(ctx)) event.preventDefault();
  // The browser leaves at once, and nothing here needs saving any more.
  if (ctx.hx?.redirect) unsaved = saving = false;
});

on("htmx:before:swap", (ctx, event) => {
  afterMerge = () => {};
  if (!bringsForm(ctx)) return;
  document.getElementById("toasts")?.replaceChildren();
  const keyScope = currentKeyScope();
  const wantsFocus = event.detail.tasks[0]?.fragment.querySelector("[autofocus]");
  wantsFocus?.removeAttribute("autofocus");
  const restoreTyping = protectTyping(form, sent);
  afterMerge = () => {
    restoreTyping();
    const button = ctx.request.submitter;
    // A key is for the provider that it was typed for, and no other.
    if (currentKeyScope() !== keyScope || button?.hasAttribute("data-clears")) clear(document.getElementById("credential"));
    finishDialog(button?.closest("dialog"));
    document.getElementById(wantsFocus?.id ?? "")?.focus();
    const seen = document.getElementById("seen")?.getAttribute("value");
    document.getElementById(form.dataset.opens ?? "")?.dispatchEvent(new CustomEvent("berth:open", { detail: seen }));
  };
});

on("htmx:after:swap", () => {
  afterMerge();
  showState();
});

on("htmx:finally:request", (ctx) => {
  const button = ctx.request.submitter;
  saving = false;
  saveFailed = !bringsForm(ctx) && !ctx.hx?.redirect;
  unsaved ||= saveFailed;
  if (!isRecognised(ctx)) {
    outcomeUnknown ||= button?.hasAttribute("data-creates") ?? false;
    // Only the text is sent again. A button is never pressed for anyone.
    setTimeout(() => saveFailed && save(), retryDelay);
  } else if (button?.id === "check-saved" && !saveFailed) {
    outcomeUnknown = false;
  }
  if (button && !ctx.hx?.redirect) pressed = null;
  showState();
  if (button && outcomeUnknown) document.getElementById("check-saved")?.focus();
});

form.addEventListener(
  "input",
  (event) => {
    unsaved = true;
    // Half of a model ID is another model ID, so such inputs wait until they are left.
    if (event.target instanceof Element && event.target.hasAttribute("data-whole")) event.stopPropagation();
  },
  { capture: true },
);

// Saves the last few keystrokes, or asks first if that cannot work.
window.addEventListener("beforeunload", (event) => {
  if (!(unsaved || saving) || !form.isConnected) return;
  if (saveFailed || !navigator.sendBeacon(form.action, inputsOf(form, null))) event.preventDefault();
  sessionStorage.setItem(savedOnLeaving, form.action);
});

// A reload can overtake that last save, so ask for the draft once more.
if (sessionStorage.getItem(savedOnLeaving) === form.action) setTimeout(save, catchUpDelay);
sessionStorage.removeItem(savedOnLeaving);

// A post is also how the server is asked whether a device code has been entered.
setInterval(() => form.querySelector("[data-polls]") && !saving && save(), pollInterval);

function save() {
  form.dispatchEvent(new Event("change"));
}

function currentKeyScope() {
  return document.getElementById("credential")?.dataset.keyScope;
}

/** @param {RequestContext} ctx */
function bringsForm({ text = "" }) {
  return text.includes('id="agent-form"') && text.endsWith("</form>");
}

/** @param {RequestContext} ctx */
function isRecognised(ctx) {
  const isRefusal = ctx.hx?.retarget !== undefined && (ctx.response?.status ?? 0) < 500;
  return bringsForm(ctx) || isRefusal || ctx.hx?.redirect !== undefined;
}

/** Shows what only this script knows. Each reply wipes it, so it is shown again. */
function showState() {
  for (const button of form.querySelectorAll("button[name=do]")) {
    button.ariaDisabled = pressed ? "true" : null;
    button.toggleAttribute("data-pending", button === pressed || (pressed?.id === "enter" && button.id === "create"));
    if (button.matches("[data-creates], [data-waits]")) button.toggleAttribute("disabled", outcomeUnknown);
  }
  // The selections that a submit took must be the ones on the page when its outcome is known.
  document.getElementById("plugins")?.toggleAttribute("readonly", outcomeUnknown || (pressed?.hasAttribute("data-creates") ?? false));
  document.getElementById("unknown-outcome")?.toggleAttribute("hidden", !outcomeUnknown);
  document.getElementById("unsaved")?.toggleAttribute("hidden", !saveFailed || outcomeUnknown);
}
