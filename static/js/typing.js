// Decides, input by input, whether the page or the server's reply is right.
//
// The reply wins, because the server may have rewritten an input or refused a
// choice. But an input that changed after the request left is newer than any
// reply, and so is a Secret's value, which no reply contains.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/** @typedef {Map<Control, string | boolean>} Snapshot */

/**
 * @param {HTMLFormElement} form
 * @returns {Snapshot}
 */
export function snapshot(form) {
  const controls = /** @type {NodeListOf<Control>} */ (form.querySelectorAll("input:not([type=hidden]), textarea, select"));
  return new Map(Array.from(controls, (control) => [control, isCheckable(control) ? control.checked : control.value]));
}

/**
 * Call just before a reply is merged into the form, and the result just after.
 * @param {HTMLFormElement} form
 * @param {Snapshot} sent The form as the request left it.
 * @returns {() => void}
 */
export function protectTyping(form, sent) {
  const before = snapshot(form);
  return () => {
    /** @type {Snapshot} */
    const newer = new Map();
    for (const control of snapshot(form).keys()) {
      const typed = before.get(control);
      if (typed !== undefined && (typed !== sent.get(control) || control.hasAttribute("data-secret"))) {
        newer.set(control, typed);
      } else {
        assign(control, rendered(control));
      }
    }
    // Last, because checking one radio button unchecks its neighbours.
    newer.forEach((state, control) => assign(control, state));
  };
}

/**
 * @param {Control} control
 * @returns {string | boolean} What the server's HTML says that it holds.
 */
function rendered(control) {
  if (control instanceof HTMLSelectElement) return Array.from(control.options).find((option) => option.defaultSelected)?.value ?? "";
  return isCheckable(control) ? control.defaultChecked : control.defaultValue;
}

/**
 * @param {Control} control
 * @param {string | boolean} state
 */
function assign(control, state) {
  if (typeof state === "boolean") {
    if (isCheckable(control)) control.checked = state;
  } else if (control.value === state) {
    // Assigning would move the caret and empty the undo history.
  } else if (control instanceof HTMLTextAreaElement) {
    const { selectionStart, selectionEnd, scrollTop } = control;
    control.value = state;
    control.setSelectionRange(selectionStart, selectionEnd);
    control.scrollTop = scrollTop;
  } else {
    control.value = state;
  }
}

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "radio" | "checkbox"}}
 */
function isCheckable(control) {
  return control.type === "radio" || control.type === "checkbox";
}

/**
 * @param {HTMLFormElement} form
 * @param {FormDataEntryValue | null} button The value of the one that was pressed.
 */
export function inputsOf(form, button) {
  const inputs = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, String(value)]));
  if (button) inputs.set("do", String(button));
  return inputs;
}

/** @param {HTMLDialogElement | null | undefined} dialog It closes unless it holds a refusal. */
export function finishDialog(dialog) {
  if (!dialog || dialog.querySelector("[aria-invalid]")) return;
  clear(dialog);
  dialog.close();
}

/** @param {Element | null} part */
export function clear(part) {
  const typed = /** @type {NodeListOf<HTMLInputElement> | undefined} */ (part?.querySelectorAll("[data-secret], dialog input"));
  typed?.forEach((input) => (input.value = ""));
}
