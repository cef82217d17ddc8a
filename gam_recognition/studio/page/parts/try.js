// Trying the objects on dropped pictures, or on the live camera.

import { post, seen } from "../api.js";
import { button, h, redraw } from "../dom.js";
import { act, current, goodItems, render } from "../store.js";
import { camera } from "../widgets/camera.js";
import { drawFiles, drawStrip, remove } from "../widgets/files.js";
import { gripperChoice } from "../widgets/gripper.js";
import { notify } from "../widgets/notice.js";
import { progress } from "../widgets/progress.js";
import { uploader } from "../widgets/uploads.js";
import { foundList, liveMissList, nodeList } from "./try_lists.js";
import { tryPicture } from "./try_picture.js";

const LIVE = "live";

/** Says once that a view was added, if this page saw it start. */
function additionWatcher() {
  let running = 0;
  return (/** @type {State} */ state) => {
    const { job } = state;
    if (job?.part !== "try") return;
    if (job.state === "running") running = job.number;
    const item = state.objects.find((own) => own.name === job.name);
    if (job.state !== "done" || job.number !== running || !item) return;
    running = 0;
    const undo = () => act(() => post("object/undo", seen(item)));
    notify(`Added this picture to ${job.name}.`, { undo });
  };
}

/** @returns {Widget} */
export function tryPart() {
  const element = h("div", "split");
  let [chosen, stamp] = ["", ""];

  /** @param {string} id */
  function choose(id) {
    chosen = id;
    render();
  }

  function keepFrame() {
    const shown = stamp;
    act(async () => {
      chosen = /** @type {{id: string}} */ (await post("try/capture", { stamp: shown })).id;
    });
  }

  /** @type {string[]} */
  let newest = [];
  const uploads = uploader("try", element, (ids) => {
    newest = ids;
  });
  const [liveFound, liveMissed] = [h("div", "stack"), h("div", "stack")];
  const liveFindings = h("div", "stack", liveFound, liveMissed);
  const live = camera((frame) => {
    const found = frame?.answered ? frame.detections : null;
    const names = goodItems(current()).map((item) => item.name);
    const missed = names.filter((name) => found?.every((own) => own.object !== name));
    stamp = frame?.stamp ?? "";
    // Figures that change with every frame cannot be read, and cost the browser a layout each.
    const moment = [found?.map((own) => own.object).sort(), Math.floor(performance.now() / 1000)];
    redraw(liveFound, moment, () => (found ? foundList(found) : []));
    redraw(liveMissed, missed, () => liveMissList(missed, keepFrame));
  });
  const [picture, job, gripper] = [tryPicture(), progress("try"), gripperChoice()];
  const [strip, files, nodes] = [h("div", "strip"), h("ul", "rows"), h("div", "stack")];
  const watchAdditions = additionWatcher();
  const empty = h(
    "div",
    "empty dashed",
    h("h1", {}, "Drop a picture here"),
    h("p", {}, "For poses, drop the camera's calibration with it; for grasps, its depth too."),
    uploads.chooser("Choose files", { className: "primary" }),
  );
  const toLive = button("Watch the camera", () => choose(LIVE));
  const keep = button("Check this frame", keepFrame);
  const clear = button("Remove all", () => {
    const { photos, files } = current().trays.try;
    remove("try", [...photos, ...files], "all pictures");
  });
  const foot = h("div", "row end", keep, toLive, uploads.chooser("Add pictures"), clear);
  const side = [job.element, picture.findings, liveFindings, nodes, gripper.element];
  element.append(
    h("div", "stack", empty, live.element, picture.element, strip, foot),
    h("aside", "stack", ...side, uploads.status, files),
  );

  /** @param {State} state */
  function update(state) {
    const tray = state.trays.try;
    const arrived = tray.photos.find((own) => newest.includes(own.id));
    if (arrived && !uploads.isBusy()) [chosen, newest] = [arrived.id, []];
    const named = tray.photos.find((own) => own.id === chosen);
    const isLive = Boolean(state.nodes) && !named;
    const photo = isLive ? undefined : (named ?? tray.photos[0]);
    for (const own of [live.element, liveFindings, keep]) own.hidden = !isLive;
    for (const own of [picture.element, picture.findings]) own.hidden = !photo;
    [empty.hidden, foot.hidden] = [isLive || Boolean(photo), !isLive && !photo];
    [toLive.hidden, clear.hidden] = [isLive || !state.nodes, !tray.photos.length];
    gripper.element.hidden = !photo?.hasCamera;
    if (isLive) live.watch();
    if (photo) picture.show(photo, state);
    drawStrip(strip, "try", tray.photos, { chosen: photo?.id, choose });
    drawFiles(files, "try", tray.files);
    redraw(nodes, state.nodes, () => (state.nodes ? nodeList(state.nodes) : []));
    watchAdditions(state);
    for (const widget of [job, gripper, uploads]) widget.update(state);
  }
  return { element, update };
}
