// On the timeline, a click plays from that moment and a drag narrows the list to that time.
import { $, clamp, element } from "./dom.js";

const LEAST_DRAG_PX = 5;
const LEAST_WINDOW_SECONDS = 2;

export function watchTimeline(onClick, onDrag) {
  $("#timeline").onpointerdown = (down) => {
    const track = down.target.closest(".track");
    if (!track || down.button) return;
    const { left, width } = track.getBoundingClientRect();
    const [start, end] = [Number(track.dataset.start), Number(track.dataset.end)];
    const shareOf = ({ clientX }) => clamp((clientX - left) / width, 0, 1);
    const shares = (event) => [down, event].map(shareOf).sort((a, b) => a - b);
    const brush = track.appendChild(element("i", { className: "brush" }));
    const finish = () => {
      brush.remove();
      track.onpointermove = track.onpointerup = null;
    };
    track.setPointerCapture(down.pointerId);
    track.onpointercancel = finish;
    track.onpointermove = (event) => {
      const [low, high] = shares(event);
      Object.assign(brush.style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
    };
    track.onpointerup = (event) => {
      finish();
      const [low, high] = shares(event).map((share) => start + share * (end - start));
      if (Math.abs(event.clientX - down.clientX) < LEAST_DRAG_PX) return onClick(low);
      return onDrag([low, Math.max(high, low + LEAST_WINDOW_SECONDS)]);
    };
  };
}
