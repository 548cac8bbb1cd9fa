// The event in the player: choosing it, and showing what is known of it.
import { gist, read } from "./api.js";
import { toast } from "./dialogs.js";
import { $, dot, lasting, tell } from "./dom.js";
import { highlight } from "./grid.js";
import { drawOverlay, overlay } from "./overlay.js";
import * as playback from "./player.js";
import { stopSketch } from "./sketching.js";
import { colourOf } from "./store.js";
import { showShapes } from "./zones.js";

const { player } = playback;
const PADDING_SECONDS = 1;
const STATES = { yes: "accepted", no: "rejected" };
let asking = null;
let explaining = false;

export const current = () => overlay.event;

const padded = ({ start, end }) => [start - PADDING_SECONDS, end + PADDING_SECONDS];

/** Show an event, or none, beside whatever is playing. */
export function describe(event) {
  asking?.abort();
  asking = new AbortController();
  Object.assign(overlay, { event, route: [], reasons: null });
  $("#inspector").className = `panel ${event ? "" : "browsing"}`;
  const facts = event ? [event.moment, lasting(event.end - event.start), STATES[event.verdict]] : [];
  const score = event?.score == null ? "" : ` ${event.score.toFixed(2)}`;
  const heading = event ? [dot(colourOf(event.label)), (event.label || "New event") + score] : ["Whole video"];
  $("#subject").replaceChildren(...heading);
  tell("#source", [...facts, player.about?.name].filter(Boolean).join(" · "));
  $("#extent").hidden = !event;
  highlight(event?.id);
}

async function fetchOverlays() {
  const { event } = overlay;
  const { signal } = asking;
  if (!event?.label || !player.about) return;
  overlay.route = await read("route", gist(event), signal);
  if (!explaining) return;
  overlay.reasons = await read("why", gist(event), signal).catch((error) => {
    // Left on, it would repeat its complaint over every later message.
    if (!signal.aborted) explaining = $("#why").classList.toggle("on", false);
    throw error;
  });
  if (overlay.reasons.voters?.length === 0) toast("No point voted for this event.");
}

async function play(key, loop, seconds, event) {
  stopSketch();
  tell("#hint", "");
  describe(event);
  await (player.opened = playback.open(key, loop, seconds));
  if (current() !== event) return;
  describe(event);
  showShapes();
  fetchOverlays();
}

export const select = (event) => play(event.video, padded(event), event.start - PADDING_SECONDS / 2, event);

export const browse = (key, seconds) => play(key, [0, Infinity], seconds, null);

/** Go on playing an event that has changed. */
export function revise(event) {
  describe(event);
  if (player.about) playback.setLoop(padded(event));
  fetchOverlays();
}

export function dismiss() {
  stopSketch();
  describe(null);
  playback.close();
  $("#inspector").className = "panel idle";
}

export function toggleWhy() {
  explaining = $("#why").classList.toggle("on");
  overlay.reasons = null;
  fetchOverlays();
}

export function toggleZoom() {
  overlay.zoomed = $("#zoom").classList.toggle("on");
}

player.onFrame = (seconds) => {
  drawOverlay(seconds);
  const { event } = overlay;
  if (!event) return;
  const [first, last] = player.loop;
  const share = (length) => `${(100 * length) / (last - first)}%`;
  const { style } = $("#extent");
  Object.assign(style, { left: share(event.start - first), width: share(Math.min(event.end, last) - event.start) });
  style.setProperty("--colour", colourOf(event.label));
};
