// The little of plotly.js that the viewer uses.

interface PlotlyCamera {
  eye: { x: number; y: number; z: number };
  center: { x: number; y: number; z: number };
  up: { x: number; y: number; z: number };
}

interface PlotlyElement extends HTMLElement {
  _fullLayout: { scene: { _scene?: { getCamera(): PlotlyCamera } } };
}

declare const Plotly: {
  react(
    element: HTMLElement,
    traces: object[],
    layout: object,
    config: object,
  ): Promise<PlotlyElement>;
};
