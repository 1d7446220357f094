// The chat's message box: Enter sends, and the text goes only once it is taken.

import { onHtmx } from "./htmx.js";

const message = document.querySelector("#composer textarea");
if (message instanceof HTMLTextAreaElement) {
  let isSending = false;
  let isNextWaiting = false;

  // While the Agent answers there is no Send button, and Berth's refusal says so.
  const send = () => {
    if (!document.querySelector("#send:disabled")) message.form?.requestSubmit();
  };

  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  });

  // htmx drops a submit while the last is on its way, so that one is made again.
  message.form?.addEventListener("submit", () => (isNextWaiting = isSending), { capture: true });

  onHtmx("htmx:before:request", ({ sourceElement }) => {
    isSending ||= sourceElement === message.form;
  });

  onHtmx("htmx:finally:request", ({ sourceElement, request, response, hx }) => {
    if (sourceElement !== message.form) return;
    isSending = false;
    if (response?.status !== 204 || hx?.redirect) return;
    const sent = request.body?.get("message") ?? "";
    if (message.value.startsWith(sent)) message.value = message.value.slice(sent.length).trimStart();
    message.focus();
    if (isNextWaiting && message.value !== "") setTimeout(send);
  });
}
