// Drawing on the picture with the pointer. Points are in the video's own pixels.
import { $, clamp } from "./dom.js";
import { overlay } from "./overlay.js";
import { player } from "./player.js";

const svg = $("#overlay");
const LEAST_DRAG_PX = 6;
let corners = [];
let finished = null;

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = svg.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, axis) => Math.round(clamp(share, 0, 1) * player.about.size[axis]));
}

const rectangle = ([x1, y1], [x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];

export const isSketching = () => Boolean(finished);

export function stopSketch() {
  finished = svg.onpointerdown = svg.onpointermove = svg.onpointerup = svg.ondblclick = null;
  overlay.sketch = corners = [];
  svg.classList.remove("drawing");
}

export function finishSketch() {
  const points = corners;
  overlay.sketch = corners = [];
  return points.length > 1 && finished(points);
}

/** A drag gives two points. So do two clicks for a `line`; for an `area`, clicks give corners until a double one. */
export function sketch(form, onFinished) {
  let down = null;
  stopSketch();
  finished = onFinished;
  svg.classList.add("drawing");
  svg.onpointerdown = (event) => {
    down = event;
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = (event) => {
    const dragged = down && !corners.length && [pointOf(down), pointOf(event)];
    overlay.sketch = !dragged ? [...corners, pointOf(event)] : form === "line" ? dragged : rectangle(...dragged);
  };
  svg.onpointerup = (event) => {
    const from = down;
    down = null;
    if (!from) return null;
    const dragged = !corners.length && Math.hypot(event.x - from.x, event.y - from.y) > LEAST_DRAG_PX;
    if (dragged) corners.push(pointOf(from));
    if (dragged || form !== "box") corners.push(pointOf(event));
    return (dragged || (form === "line" && corners.length === 2)) && finishSketch();
  };
  svg.ondblclick = finishSketch;
}
