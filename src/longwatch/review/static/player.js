// Playing a stretch of a video round and round.
import { read } from "./api.js";
import { $, clamp, clock, tell } from "./dom.js";
import { Feed } from "./feed.js";

const video = $("video");
const scrub = $("#scrub input");
const LAST_FRAME_SECONDS = 0.06;

/** `about` is what the server says of the video, and null until `opened` resolves. */
export const player = { opened: null, key: null, about: null, loop: [0, 0], playing: false, onFrame: () => {} };
let feed = null;
let opening = null;
let fault = "";

export const now = () => video.currentTime;

export function close() {
  opening?.abort();
  feed?.close();
  feed = player.key = player.about = null;
  video.removeAttribute("src");
  video.load();
  tell("#curtain", "Choose an event, or click the timeline.");
}

export async function open(key, loop, seconds) {
  close();
  const { signal } = (opening = new AbortController());
  tell("#curtain", (fault = ""));
  try {
    const about = await read("video", { video: key }, signal);
    const opened = await Feed.open(video, key, about.duration);
    signal.throwIfAborted();
    feed = opened;
    Object.assign(player, { key, about, playing: true });
    $("#screen").style.setProperty("--aspect", about.aspect);
    setLoop(loop);
    seek(seconds);
    pause(false);
  } catch (error) {
    if (error.name !== "AbortError") tell("#curtain", error.message);
  }
}

export function setLoop(loop) {
  player.loop = loop.map((seconds) => clamp(seconds, 0, player.about.duration));
  [scrub.min, scrub.max] = player.loop;
}

/** A step beyond either end of the loop widens it. */
export function seek(seconds) {
  if (!feed) return;
  const time = clamp(seconds, 0, player.about.duration - LAST_FRAME_SECONDS);
  setLoop([Math.min(player.loop[0], time), Math.max(player.loop[1], time + LAST_FRAME_SECONDS)]);
  video.currentTime = time;
  supply();
}

export function pause(paused = player.playing) {
  player.playing = !paused;
  $("#pause").classList.toggle("paused", paused);
  if (paused) video.pause();
  else video.play().catch(() => {}); // refused only when another video takes its place
}

function supply() {
  const supplied = feed;
  // Some more than the loop, since a browser stops a few frames before the end of what it has.
  supplied.supply(now(), Math.min(player.loop[1] + 1, player.about.duration)).catch((error) => {
    if (supplied === feed && error.name !== "AbortError") fault = error.message;
  });
}

function frame() {
  requestAnimationFrame(frame);
  if (!feed) return;
  const seconds = now();
  const [first, last] = player.loop;
  const starved = video.readyState < video.HAVE_FUTURE_DATA && !video.seeking;
  const runOut = starved && seconds > first && feed.reach(seconds) > player.about.duration - LAST_FRAME_SECONDS;
  if (player.playing && (seconds >= last - LAST_FRAME_SECONDS || runOut)) seek(first);
  else supply();
  const gap = player.about.unread.find(([start, end]) => start <= seconds && seconds < end);
  tell("#curtain", fault || video.error?.message || (gap && `Not read until ${clock(gap[1])}, because ${gap[2]}.`));
  if (Math.abs(scrub.value - seconds) > 0.001) scrub.value = seconds;
  tell("#time", clock(seconds));
  player.onFrame(seconds);
}

scrub.oninput = () => {
  pause(true);
  seek(scrub.valueAsNumber);
};
frame();
