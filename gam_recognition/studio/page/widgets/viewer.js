// The mesh in 3D, drawn by plotly.js, which is loaded when it is first needed.

import { deliver, messageOf, objectPath } from "../api.js";
import { h, sentence } from "../dom.js";
import { CLICK_SLACK } from "./pad.js";

/** Of plotly's camera. */
const HALF_FIELD = Math.tan(Math.PI / 8);
/** @type {PlotlyCamera} */
const FIRST_CAMERA = {
  eye: { x: 0.6, y: -1.05, z: 0.6 },
  center: { x: 0, y: 0, z: 0 },
  up: { x: 0, y: 0, z: 1 },
};
const MARK_INK = "#d6336c";
const AXIS = { visible: false, range: [-1, 1], showspikes: false };

/** @type {Promise<unknown> | undefined} */
let loading;

function loadPlotly() {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(h("script", { src: "plotly.js", onload, onerror }));
  });
  return loading;
}

/**
 * @param {(Vector | null)[]} points Null breaks a line.
 * @param {string} keys
 */
function columns(points, keys = "xyz") {
  return Object.fromEntries([...keys].map((key, n) => [key, points.map((p) => p?.[n] ?? null)]));
}

/**
 * @param {Mesh} mesh
 * @param {Sketch[]} grasps Best first.
 */
function tracesOf(mesh, grasps) {
  const lines = { type: "scatter3d", hoverinfo: "none" };
  return [
    {
      type: "mesh3d",
      hoverinfo: "none",
      ...columns(mesh.vertices),
      ...columns(mesh.faces, "ijk"),
      vertexcolor: mesh.colours.map((colour) => `rgb(${colour.join(",")})`),
      flatshading: true,
      lighting: { ambient: 0.7, diffuse: 0.5, specular: 0, facenormalsepsilon: 0 },
      lightposition: { x: 2000, y: 3000, z: 10000 },
    },
    ...grasps.map((sketch, rank) => ({
      ...lines,
      ...columns(sketch.flatMap((line) => [...line, null])),
      mode: "lines",
      line: { color: rank ? "#5b8fd6" : "#12805c", width: rank ? 3 : 7 },
    })),
    ...mesh.marks.map((mark) => ({
      ...lines,
      ...columns(mark.line),
      mode: "lines",
      line: { color: MARK_INK, width: 6 },
    })),
  ];
}

/**
 * Plotly reads a few tags in text, but no grasp point's name can hold their brackets.
 * @param {Mesh} mesh
 */
function labelsOf(mesh) {
  const text = { font: { color: MARK_INK, size: 14 }, bgcolor: "#ffffffe0" };
  const pin = {
    arrowcolor: MARK_INK,
    arrowhead: 6,
    arrowsize: 1.5,
    arrowwidth: 2,
    ax: 35,
    ay: -30,
  };
  return mesh.marks.map(({ name, line: [[x, y, z]] }) => ({
    ...text,
    ...pin,
    text: name,
    x,
    y,
    z,
  }));
}

/**
 * The line of sight through a place in the view, given from its middle in halves of its height.
 * @param {PlotlyCamera} camera
 * @param {number} right
 * @param {number} up
 */
function sightLine({ eye, center }, right, up) {
  const [x, y, z] = [center.x - eye.x, center.y - eye.y, center.z - eye.z];
  const [heading, pitch] = [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y))];
  const ahead = Math.cos(pitch) - HALF_FIELD * up * Math.sin(pitch);
  const ray = [
    ahead * Math.cos(heading) + HALF_FIELD * right * Math.sin(heading),
    ahead * Math.sin(heading) - HALF_FIELD * right * Math.cos(heading),
    Math.sin(pitch) + HALF_FIELD * up * Math.cos(pitch),
  ];
  return { origin: [eye.x, eye.y, eye.z], ray };
}

/** @param {(line: {origin: number[], ray: number[]}) => void} [pick] */
export function viewer(pick) {
  const plot = h("div", "plot");
  const note = h("p", "note");
  const element = h("div", { className: "viewer", role: "img", ariaLabel: "Mesh" }, plot, note);
  let [wanted, drawnName] = ["", ""];
  /** @type {PlotlyElement | undefined} */
  let drawn;
  // Plotly's events miss a turn by touch, so the scene itself is asked.
  const cameraNow = () => drawn?._fullLayout.scene._scene?.getCamera() ?? FIRST_CAMERA;
  /** @type {PointerEvent | undefined} */
  let press;

  /**
   * @param {Mesh} mesh
   * @param {Sketch[]} grasps
   * @param {PlotlyCamera} camera
   */
  async function draw(mesh, grasps, camera) {
    // With these ranges and ratios, the camera's units are the mesh's.
    const axes = { xaxis: AXIS, yaxis: AXIS, zaxis: AXIS, aspectratio: { x: 2, y: 2, z: 2 } };
    const layout = {
      scene: {
        ...axes,
        annotations: labelsOf(mesh),
        camera: structuredClone(camera),
        dragmode: "turntable",
        hovermode: false,
      },
      margin: { l: 0, r: 0, t: 0, b: 0 },
      paper_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
    };
    const config = { displayModeBar: false, responsive: true };
    drawn = await Plotly.react(plot, tracesOf(mesh, grasps), layout, config);
  }

  /**
   * @param {GoodItem} item
   * @param {string} gripper Its grasps are shown too.
   */
  async function show(item, gripper = "") {
    const path = objectPath(item, "mesh", { gripper });
    if (path === wanted) return;
    wanted = path;
    element.ariaBusy = "true";
    note.textContent = "Building the mesh…";
    try {
      const [answer] = await Promise.all([deliver(path, {}), loadPlotly()]);
      if (path !== wanted) return;
      const mesh = /** @type {Mesh & {grasps: Sketch[], note: string}} */ (answer);
      plot.hidden = false;
      await draw(mesh, mesh.grasps, item.name === drawnName ? cameraNow() : FIRST_CAMERA);
      drawnName = item.name;
      note.textContent = `${mesh.note} Drag to turn it.`;
    } catch (error) {
      if (path !== wanted) return;
      plot.hidden = true;
      note.textContent = sentence(messageOf(error));
    }
    element.ariaBusy = "false";
  }

  plot.addEventListener("pointerdown", (event) => (press = event), true);
  plot.addEventListener("pointerup", (event) => {
    const moved = press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
    if (moved === undefined || moved > CLICK_SLACK || event.button) return;
    const { left, top, width, height } = plot.getBoundingClientRect();
    const [right, down] = [event.clientX - left - width / 2, event.clientY - top - height / 2];
    pick?.(sightLine(cameraNow(), (2 * right) / height, (-2 * down) / height));
  });
  return { element, show };
}
