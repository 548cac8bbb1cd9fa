// What is drawn over the picture: zones, the event's box, its subject, and the reasons for it.
import { $, clamp, shape } from "./dom.js";
import { player } from "./player.js";
import { boxColourOf } from "./store.js";

const svg = $("#overlay");
const HELD_SECONDS = 0.6;
const VOTE_SECONDS = 0.3;
const LOOSE_SHARE = 0.4;
const MOST_ZOOM = 5;
const DRAWINGS_A_SECOND = 25;
let drawn = [];

export const overlay = { event: null, route: [], reasons: null, sketch: [], zoomed: false };

const rect = ([x, y, width, height], attributes) => shape("rect", { x, y, width, height, ...attributes });

/** The subject's box at a time, between the steps at which it was seen. */
function subjectAt(seconds) {
  const { route, event } = overlay;
  const next = route.findIndex(([at]) => at >= seconds);
  const [before, after] = [route[next - 1] ?? route.at(next), route.at(next)];
  if (!after || Math.min(Math.abs(seconds - before[0]), Math.abs(after[0] - seconds)) > HELD_SECONDS) return event.box;
  const share = before === after ? 0 : (seconds - before[0]) / (after[0] - before[0]);
  return before.slice(1).map((side, index) => side + share * (after[index + 1] - side));
}

/** The box round the subject within some times, if that is far smaller than the event's own. */
export function tightBox({ start, end }) {
  const { route, event } = overlay;
  const boxes = route.filter(([at]) => start <= at && at <= end);
  if (!boxes.length) return event.box;
  const [x, y] = [1, 2].map((side) => Math.min(...boxes.map((box) => box[side])));
  const [right, bottom] = [1, 2].map((side) => Math.max(...boxes.map((box) => box[side] + box[side + 2])));
  const tight = [x, y, Math.max(right - x, 1), Math.max(bottom - y, 1)];
  return tight[2] * tight[3] < LOOSE_SHARE * event.box[2] * event.box[3] ? tight : event.box;
}

function* drawings(seconds, unitPx) {
  const { event, reasons, sketch } = overlay;
  const caption = (x, y, text) => shape("text", { x: x + 4 * unitPx, y: y + 15 * unitPx, "font-size": 12 * unitPx }, text);
  for (const { kind, name, points } of player.about.shapes) {
    yield shape("polygon", { class: kind, points: points.join(" ") });
    yield caption(...points[0], name);
  }
  if (sketch.length) yield shape("polygon", { class: "sketch", points: sketch.join(" ") });
  if (event?.box) {
    const stroke = boxColourOf(event.label);
    yield rect(event.box, { class: "whole", stroke });
    const during = event.start - 0.05 <= seconds && seconds <= Math.max(event.end, event.start + 0.5);
    if (during) yield rect(subjectAt(seconds), { class: "subject", stroke });
  }
  for (const [at, cx, cy, , strength] of reasons?.voters ?? []) {
    const opacity = 1 - Math.abs(at - seconds) / VOTE_SECONDS;
    if (opacity > 0) yield shape("circle", { class: "voter", cx, cy, r: (1.5 + 4 * strength) * unitPx, opacity });
  }
  for (const [x, y, width, height, attention] of reasons?.members ?? []) {
    yield rect([x, y, width, height], { class: "member", "fill-opacity": 0.6 * attention });
    yield caption(x, y, `${Math.round(100 * attention)}%`);
  }
}

/** Fill the stage with the event's box, if that is asked for. Returns the magnification. */
function zoomIn([width, height]) {
  const [x, y, w, h] = (overlay.zoomed && overlay.event?.box) || [0, 0, width, height];
  const zoom = clamp(0.6 * Math.min(width / w, height / h), 1, MOST_ZOOM);
  const shift = (middle) => `${100 * clamp(0.5 - zoom * middle, 1 - zoom, 0)}%`;
  $("#screen").style.transform = `translate(${shift((x + w / 2) / width)}, ${shift((y + h / 2) / height)}) scale(${zoom})`;
  svg.style.setProperty("--zoom", zoom);
  return zoom;
}

export function drawOverlay(seconds) {
  const { size, shapes } = player.about;
  const inputs = [Math.round(seconds * DRAWINGS_A_SECOND), shapes, svg.clientWidth, ...Object.values(overlay)];
  if (inputs.every((input, index) => input === drawn[index])) return;
  drawn = inputs;
  svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  svg.replaceChildren(...drawings(seconds, size[0] / (zoomIn(size) * svg.clientWidth || 1)));
}
