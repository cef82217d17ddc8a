// What is known of a model, in words.

import { counted, h, sentence } from "../dom.js";

const VERDICTS = { good: "Looks good", doubtful: "Needs a look", untested: "Not tested" };

/** @param {Model} model */
export function badge(model) {
  const isMechanism = model.hasParts && model.verdict === "untested";
  return h("span", `badge ${model.verdict}`, isMechanism ? "Mechanism" : VERDICTS[model.verdict]);
}

/** @param {Model} model */
export function sizeText(model) {
  if (model.hasParts) {
    return `${counted(model.parts.length, "part")}, ${counted(model.joints.length, "joint")}`;
  }
  const sides = model.size?.map((metres) => Math.round(1000 * metres));
  return sides ? `${sides.join(" × ")} mm` : "No size, so no pose";
}

/** @param {Model} model */
export function findings(model) {
  const unseen = model.unseen.map((side) => side.replace(/ \(.*/, "")).join(", ");
  return [
    h("p", {}, sizeText(model), model.source && `, from ${model.source}`, "."),
    unseen && h("p", {}, h("b", {}, "No photo shows: "), `${unseen}.`),
    ...model.warnings.map((warning) => h("p", "warning", sentence(warning))),
  ];
}
