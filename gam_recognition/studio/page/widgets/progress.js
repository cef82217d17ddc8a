// The teaching that is under way, or how it ended.

import { post } from "../api.js";
import { button, h, redraw, sentence } from "../dom.js";
import { act, isActive } from "../store.js";

/** @type {Record<string, string>} */
const STAGES = {
  "": "Starting",
  board: "Reading the board",
  photos: "Reading the photos",
  masks: "Finding the masks",
  views: "Describing the views",
  tracks: "Linking the views",
  placing: "Placing the views in 3D",
  surface: "Building the surface",
  base: "Finding what stands still",
  parts: "Finding the parts",
  surfaces: "Building the surfaces",
  trials: "Testing it on its own photos",
  done: "Saving",
  saving: "Saving",
};

/**
 * @param {TrayName} part
 * @returns {Widget}
 */
export function progress(part) {
  const [text, bar] = [h("span", "grow"), h("progress", { ariaLabel: "Progress" })];
  const [running, outcome] = [h("div", "stack tight"), h("div", { role: "status" })];
  let number = 0;
  const cancel = button("Cancel", () => act(() => post("job/cancel", { number })));
  running.append(h("div", "row", text, cancel), bar);

  /** @param {State} state */
  function update({ job }) {
    running.hidden = !isActive(job);
    if (job) {
      const stage = STAGES[job.stage] ?? "Working";
      number = job.number;
      cancel.disabled = job.state === "cancelling";
      text.textContent = cancel.disabled ? "Cancelling…" : `${stage}…`;
      if (job.done && job.done < job.total) bar.value = job.done / job.total;
      else bar.removeAttribute("value");
    }
    const ended = job?.part === part && !isActive(job) ? job : null;
    redraw(outcome, ended, () => [
      ended?.state === "cancelled" && h("p", "quiet", "Cancelled. Nothing was saved."),
      ended?.message && h("p", "problem", sentence(ended.message)),
    ]);
  }
  return { element: h("div", {}, running, outcome), update };
}
