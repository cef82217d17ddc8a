// What the server sends. routes/state.py, catalogue.py, stage.py and trials.py make it.

type Point = [number, number];
type Vector = [number, number, number];
/** x, y, width and height. */
type Box = [number, number, number, number];
type TrayName = "teach" | "try";

interface ModelView {
  name: string;
  size: Point;
  rendered: boolean;
  marks: { name: string; pixel: Point }[];
}

interface Model {
  verdict: "good" | "doubtful" | "untested";
  warnings: string[];
  unseen: string[];
  size: Vector | null;
  source: string | null;
  hasParts: boolean;
  exports: string[];
  cover: number;
  views: ModelView[];
  marks: string[];
  parts: string[];
  joints: { name: string; text: string }[];
}

interface Item {
  name: string;
  version: string;
  problem: string;
  canUndo: boolean;
  model?: Model;
}

type GoodItem = Item & { model: Model };

interface DroppedFile {
  id: string;
  name: string;
  role: "photo" | "depth" | "mask" | "recording" | "mesh" | "calibration" | "poses" | "refused";
  problem: string;
  revision: number;
}

interface Photo extends DroppedFile {
  size: Point;
  box: Box | null;
  mask: string;
  canUndo: boolean;
  hasCamera: boolean;
  hasDepth: boolean;
}

type Setting = "name" | "kind" | "size" | "board" | "mesh_unit" | "fills_photo";

interface Tray {
  revision: number;
  settings: Record<Setting, string>;
  taught: string;
  isTaught: boolean;
  photos: Photo[];
  files: DroppedFile[];
}

interface Job {
  number: number;
  part: TrayName;
  name: string;
  state: "running" | "done" | "failed" | "cancelling" | "cancelled";
  stage: string;
  done: number;
  total: number;
  message: string;
}

interface State {
  folder: string;
  maxFileBytes: number;
  objects: Item[];
  forgotten: { key: string; name: string }[];
  trays: Record<TrayName, Tray>;
  masks: { busy: boolean; problem: string };
  onBoard: boolean;
  job: Job | null;
  /** Null without ROS. */
  nodes: { job: string; node: string; level: string; text: string }[] | null;
}

interface Mesh {
  vertices: Vector[];
  faces: Vector[];
  colours: Vector[];
  marks: { name: string; line: [Vector, Vector] }[];
}

/** Lines that sketch a gripper. */
type Sketch = Vector[][];

interface Found {
  object: string;
  score: number;
  colour: string;
  facts: string[];
}

interface Seen {
  picture: string;
  size: Point;
  detections: Found[];
}

interface Miss {
  object: string;
  stage: string;
  reason: string;
  place: Box | null;
}

interface Trial extends Seen {
  misses: Miss[];
  problem: string;
}

interface LiveFrame extends Seen {
  stamp: string;
  answered: boolean;
  isBusy: boolean;
}

/** A piece of the page. It is updated only while it is shown. */
interface Widget {
  element: HTMLElement;
  update(state: State): void;
}
