// The live camera. It asks for frames only while it is in view, and four times a second at most.

import { ask, pause } from "../api.js";
import { h, sentence } from "../dom.js";
import { pad } from "./pad.js";

const PERIOD_MS = 250;
/** Added while the nodes skip frames, to leave them the processor. */
const BUSY_MS = 250;

/** @param {(frame: LiveFrame | undefined) => void} changed */
export function camera(changed = () => {}) {
  const [screen, note] = [pad(), h("p", "empty", "Waiting for the camera…")];
  const element = h("div", { className: "camera", ariaLabel: "Live camera" }, note);
  let isWatching = false;

  async function watch() {
    if (isWatching) return;
    isWatching = true;
    while (element.checkVisibility() && !document.hidden) {
      const [answer] = await Promise.all([ask("live").catch(() => null), pause(PERIOD_MS)]);
      const { frame, problem } = /** @type {{frame?: LiveFrame, problem: string}} */ (
        answer ?? { problem: "no connection" }
      );
      if (frame) screen.show(frame.picture, frame.size);
      else note.textContent = sentence(problem);
      const shown = frame ? screen.element : note;
      if (!shown.isConnected) element.replaceChildren(shown);
      changed(frame);
      if (frame?.isBusy) await pause(BUSY_MS);
    }
    isWatching = false;
  }
  return { element, watch };
}
