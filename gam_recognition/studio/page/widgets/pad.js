// A picture to click, drag and draw on, with a mouse, a pen or a finger.

import { h, redraw, svg } from "../dom.js";

/** Pixels on the screen that a click may move. */
export const CLICK_SLACK = 5;

/**
 * @param {Point[]} points
 * @returns {Box}
 */
export function boxOf(points) {
  const [[x0, y0], [x1, y1]] = [points[0] ?? [0, 0], points.at(-1) ?? [0, 0]];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

/**
 * @param {Box} box
 * @param {string} kind
 */
export function rectangle([x, y, width, height], kind = "box") {
  return svg("rect", { x, y, width, height, class: kind });
}

/**
 * @param {HTMLImageElement} image
 * @param {string} address
 */
function showImage(image, address) {
  image.hidden = !address;
  if (address && image.getAttribute("src") !== address) image.src = address;
}

/**
 * Points are in the picture's own pixels. A click has one point, and a drag more.
 * @param {object} handlers
 * @param {(points: Point[]) => SVGElement | null} [handlers.sketch] Shown during a drag.
 * @param {(points: Point[]) => unknown} [handlers.finish] The sketch stays until it has settled.
 */
export function pad({ sketch, finish } = {}) {
  const picture = h("img", { alt: "", draggable: false });
  const veil = h("img", { className: "veil", alt: "", draggable: false, hidden: true });
  const shapes = svg("g");
  const canvas = svg("svg");
  canvas.append(shapes);
  const element = h("div", finish ? "pad drawable" : "pad", picture, veil, canvas);
  /** @type {Point} */
  let size = [1, 1];
  /** @type {{points: Point[], layer: SVGElement, pointer: number} | null} */
  let gesture = null;

  /** The picture's pixels in one of the screen. */
  const scale = () => size[0] / (element.clientWidth || size[0]);

  /**
   * @param {PointerEvent} event
   * @returns {Point}
   */
  function pointOf(event) {
    const { left, top } = element.getBoundingClientRect();
    const [x, y] = [(event.clientX - left) * scale(), (event.clientY - top) * scale()];
    return [Math.max(0, Math.min(x, size[0] - 1)), Math.max(0, Math.min(y, size[1] - 1))];
  }

  element.onpointerdown = (event) => {
    if (!finish || event.button || gesture) return;
    element.setPointerCapture(event.pointerId);
    const layer = canvas.appendChild(svg("g"));
    gesture = { points: [pointOf(event)], layer, pointer: event.pointerId };
  };
  element.onpointermove = (event) => {
    if (gesture?.pointer !== event.pointerId) return;
    const [, , width, height] = boxOf([...gesture.points.slice(0, 1), pointOf(event)]);
    if (gesture.points.length === 1 && Math.hypot(width, height) < CLICK_SLACK * scale()) return;
    gesture.points.push(pointOf(event));
    gesture.layer.replaceChildren(sketch?.(gesture.points) ?? "");
  };
  element.onpointerup = async (event) => {
    if (gesture?.pointer !== event.pointerId) return;
    const { points, layer } = gesture;
    gesture = null;
    await finish?.(points);
    layer.remove();
  };
  element.onpointercancel = () => {
    gesture?.layer.remove();
    gesture = null;
  };

  return {
    element,
    scale,
    /**
     * @param {string} address
     * @param {Point} pictureSize
     * @param {string} veilAddress Of an image to lay over it.
     */
    show(address, pictureSize, veilAddress = "") {
      size = pictureSize;
      element.style.setProperty("--aspect", String(size[0] / size[1]));
      canvas.setAttribute("viewBox", `0 0 ${size[0]} ${size[1]}`);
      showImage(picture, address);
      showImage(veil, veilAddress);
    },
    /**
     * @param {unknown} shown
     * @param {() => (SVGElement | null)[]} build
     */
    draw(shown, build) {
      redraw(shapes, [shown, scale()], build);
    },
  };
}
