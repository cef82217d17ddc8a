// One line at the foot of the page. An error stays until it is closed or replaced.

import { button, h } from "../dom.js";

const SHOWN_MS = 12000;

/**
 * @param {string} text
 * @param {{isError?: boolean, undo?: () => unknown}} options
 */
export function notify(text, { isError = false, undo } = {}) {
  const notice = h("div", isError ? "notice error" : "notice", h("span", {}, text));
  if (undo) {
    notice.append(
      button("Undo", () => {
        notice.remove();
        undo();
      }),
    );
  }
  notice.append(button("×", () => notice.remove(), { ariaLabel: "Close" }));
  document.getElementById("notice")?.replaceChildren(notice);
  if (!isError) setTimeout(() => notice.remove(), SHOWN_MS);
}
