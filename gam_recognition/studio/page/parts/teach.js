// From dropped files to a model.

import { post } from "../api.js";
import { button, counted, h, redraw, sentence } from "../dom.js";
import { act, current, goodItems, isActive, render } from "../store.js";
import { camera } from "../widgets/camera.js";
import { confirmThen } from "../widgets/dialog.js";
import { drawFiles, drawStrip } from "../widgets/files.js";
import { progress } from "../widgets/progress.js";
import { uploader } from "../widgets/uploads.js";
import { maskEditor } from "./mask_editor.js";
import { teachResult } from "./teach_result.js";
import { teachSettings } from "./teach_settings.js";

const HOW = {
  rigid: "Go around the object in 8 to 12 photos. One is enough if it is flat.",
  mechanism: "Film the mechanism while its parts move, or take a photo of each position.",
  mesh: "The mesh is enough. A few photos give it its true colours, and it is found far better.",
};

function start() {
  act(async () => {
    const { trays, objects } = current();
    const { revision, settings } = trays.teach;
    const old = objects.find((item) => item.name === settings.name);
    const send = () => post("teach/start", { revision, replaces: old?.version });
    if (!old) return send();
    const question = `Replace ${old.name}? Its grasp points are kept, and Mark can undo this.`;
    confirmThen(question, "Replace", send);
  });
}

function startOver() {
  const { revision, isTaught } = current().trays.teach;
  const clear = () => post("teach/clear", { revision });
  const loss = isTaught ? "The taught object stays." : "They have not been taught as they are.";
  confirmThen(`Clear these files and their masks? ${loss}`, "Clear", clear);
}

/**
 * @param {State} state
 * @returns {HTMLElement}
 */
function maskStatus({ masks, trays }) {
  const { photos, settings } = trays.teach;
  const bare = photos.filter((photo) => !photo.mask).length;
  if (masks.busy) return h("span", "busy", "Finding the masks");
  if (masks.problem) return h("span", "warning", sentence(masks.problem));
  if (bare && settings.kind !== "mechanism") {
    return h("span", "warning", `No mask in ${counted(bare, "photo")}. Drag a box in each.`);
  }
  return h("span", "quiet", counted(photos.length, "photo"));
}

/** @returns {Widget} */
export function teachPart() {
  const element = h("div", "split");
  const uploads = uploader("teach", element);
  const [editor, result, live, job] = [maskEditor(), teachResult(), camera(), progress("teach")];
  const settings = teachSettings(uploads.chooser("Add a calibration"));
  const [strip, files, status] = [h("div", "strip"), h("ul", "rows"), h("p", "grow")];
  const [heading, how, limit] = [h("h1"), h("p"), h("p", "quiet")];
  let [chosen, isLive, wasShown] = ["", false, false];

  /**
   * @param {string} id
   * @param {boolean} toLive
   */
  function choose(id, toLive = false) {
    [chosen, isLive] = [id, toLive];
    render();
  }

  const cameraButtons = [0, 1].map(() => button("Use the camera", () => choose(chosen, true)));
  const empty = h(
    "div",
    "empty dashed",
    heading,
    how,
    h(
      "div",
      "row",
      uploads.chooser("Choose files", { className: "primary" }),
      uploads.chooser("Choose a folder", { isFolder: true }),
      cameraButtons[0],
    ),
    limit,
  );
  const capture = button("Capture", () => act(() => post("teach/capture")), {
    className: "primary",
  });
  const advice = h("span", "grow hint", "Turn the object a little between captures.");
  const close = button("Done", () => choose(chosen));
  const capturing = h("div", "stack tight", h("div", "row", capture, advice, close), live.element);
  const foot = h("div", "row", status, uploads.chooser("Add files"), cameraButtons[1]);
  const go = button("Teach", start, { className: "primary" });
  const clear = button("Start over", startOver);
  element.append(
    h("div", "stack", result.element, empty, capturing, editor.element, strip, foot),
    h("aside", "stack", settings.element, h("div", "row", go, clear), job.element),
  );
  element.lastElementChild?.append(uploads.status, files);

  /** @param {State} state */
  function showResult(state) {
    const { taught, isTaught } = state.trays.teach;
    const item = goodItems(state).find((own) => own.name === taught);
    result.element.hidden = !item;
    if (item) result.show(item, isTaught);
    const isFresh = Boolean(item) && isTaught;
    if (isFresh && !wasShown) window.scrollTo({ top: 0 });
    wasShown = isFresh;
    return isFresh;
  }

  /** @param {State} state */
  function update(state) {
    const tray = state.trays.teach;
    const photo = tray.photos.find((own) => own.id === chosen) ?? tray.photos[0];
    const hasMesh = tray.files.some((file) => file.role === "mesh");
    const isMechanism = tray.settings.kind === "mechanism";
    const hasResult = showResult(state);
    empty.hidden = Boolean(photo) || isLive || hasResult;
    heading.textContent = hasMesh ? "Drop photos of it too" : "Drop photos, a video or a mesh here";
    how.textContent = isMechanism ? HOW.mechanism : hasMesh ? HOW.mesh : HOW.rigid;
    limit.textContent = `Up to ${state.maxFileBytes / 2 ** 30} GiB a file.`;
    [capturing.hidden, editor.element.hidden, foot.hidden] = [!isLive, isLive || !photo, !photo];
    for (const own of cameraButtons) own.hidden = !state.nodes || isLive;
    if (isLive) live.watch();
    else if (photo) editor.show(photo, tray);
    const flagsBare = !state.masks.busy && !isMechanism;
    drawStrip(strip, "teach", tray.photos, { chosen: isLive ? "" : photo?.id, choose, flagsBare });
    drawFiles(files, "teach", tray.files);
    redraw(status, [state.masks, tray.photos, isMechanism], () => [maskStatus(state)]);
    go.disabled = isActive(state.job) || uploads.isBusy() || !(photo || hasMesh);
    clear.disabled = isActive(state.job) || uploads.isBusy() || !(photo || tray.files.length);
    go.classList.toggle("primary", !hasResult);
    clear.textContent = hasResult ? "Teach another object" : "Start over";
    for (const widget of [settings, job, uploads]) widget.update(state);
  }
  return { element, update };
}
