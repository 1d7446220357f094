// Keeps a transcript or a log at its end as it grows, unless the reader has
// scrolled up, and keeps a log from growing without bound.

import { onHtmx } from "./htmx.js";

const nearEnd = 48;
const maxLogLength = 500_000;

const pane = document.querySelector("[data-follow]");
if (pane) {
  let following = true;
  const follow = () => {
    if (following) pane.scrollTop = pane.scrollHeight;
  };
  follow();

  onHtmx("htmx:before:swap", () => {
    following = pane.scrollHeight - pane.scrollTop - pane.clientHeight < nearEnd;
  });
  onHtmx("htmx:after:swap", () => {
    while (pane.hasAttribute("data-bounded") && pane.childElementCount > 1 && pane.textContent.length > maxLogLength) {
      pane.firstElementChild?.remove();
    }
    follow();
  });
}
