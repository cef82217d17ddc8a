// Recognition on one picture, and adding that picture to an object that was missed.

import { messageOf, post, seen } from "../api.js";
import { button, h, redraw, sentence } from "../dom.js";
import { act, goodItems, isActive, render } from "../store.js";
import { chosenGripper } from "../widgets/gripper.js";
import { boxOf, pad, rectangle } from "../widgets/pad.js";
import { foundList, missList } from "./try_lists.js";

const MIN_BOX = 8;

export function tryPicture() {
  const [hint, findings] = [h("p", "hint"), h("div", "stack")];
  /** @type {Box | null} */
  let box = null;
  /** @type {Trial | null} */
  let trial = null;
  let [id, question, problem, isWaiting] = ["", "", "", false];
  const picture = pad({
    sketch: (points) => rectangle(boxOf(points)),
    finish(points) {
      const drawn = boxOf(points);
      box = Math.min(drawn[2], drawn[3]) < MIN_BOX ? null : drawn;
      render();
    },
  });

  /** @param {string} asked */
  async function search(asked) {
    [question, isWaiting] = [asked, true];
    const answer = await post("try/result", { id, box, gripper: chosenGripper() }).catch(messageOf);
    if (asked !== question) return;
    problem = typeof answer === "string" ? answer : "";
    trial = problem ? null : /** @type {Trial} */ (answer);
    isWaiting = false;
    render();
  }

  /**
   * @param {State} state
   * @param {Miss} miss
   */
  function adder(state, miss) {
    const item = goodItems(state).find((own) => own.name === miss.object);
    if (!item || item.model.hasParts) return null;
    const fields = { ...seen(item), id, box: box ?? miss.place };
    const point = (/** @type {Box | null} */ place) =>
      picture.draw([box, place], () => [box ? rectangle(box) : place && rectangle(place, "guess")]);
    return button("Add as a view", () => act(() => post("try/add", fields)), {
      disabled: isActive(state.job) || isWaiting,
      onpointerenter: () => point(miss.place),
      onpointerleave: () => point(null),
    });
  }

  /**
   * @param {Photo} photo
   * @param {State} state
   */
  function show(photo, state) {
    if (photo.id !== id) [id, box, trial, problem] = [photo.id, null, null, ""];
    const versions = state.objects.map(seen);
    const asked = JSON.stringify([id, box, versions, state.trays.try.files, chosenGripper()]);
    if (asked !== question) search(asked);
    picture.show(trial?.picture ?? `api/try/files/${id}/preview`, photo.size);
    hint.className = isWaiting ? "hint busy" : "hint";
    hint.textContent = isWaiting
      ? "Searching"
      : "Is one missed? Drag a box around it, to see why and to add it as a view.";
    redraw(findings, [asked, isWaiting, isActive(state.job)], () => {
      picture.draw(box, () => [box && rectangle(box)]);
      const trouble = problem || trial?.problem;
      return [
        trouble && h("p", "warning", sentence(trouble)),
        ...(trial ? foundList(trial.detections) : []),
        ...missList(trial?.misses ?? [], Boolean(box), (miss) => adder(state, miss)),
      ];
    });
  }
  return { element: h("div", "stack tight", hint, picture.element), findings, show };
}
