// The chat's message box: Enter sends, and the text goes only once it is taken.

import { onHtmx } from "./htmx.js";

const message = document.querySelector("#composer textarea");
if (message instanceof HTMLTextAreaElement) {
  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    document.getElementById("send")?.click();
  });

  onHtmx("htmx:after:request", ({ sourceElement, request, response, hx }) => {
    const sent = request.body?.get("message") ?? "";
    if (sourceElement === message.form && response?.status === 204 && !hx?.redirect && message.value.startsWith(sent)) {
      message.value = message.value.slice(sent.length).trimStart();
      message.focus();
    }
  });
}
