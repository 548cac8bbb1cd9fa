// What each button and key does.
import { change, gist, read } from "./api.js";
import { showQuality, toast } from "./dialogs.js";
import { $, element, tell } from "./dom.js";
import { showWindow } from "./filters.js";
import { nColumns, neighbour } from "./grid.js";
import { browse, current, dismiss, select, toggleWhy, toggleZoom } from "./inspector.js";
import { accept, drawBox, mark, reject, rename, trim, undo, withdraw } from "./judging.js";
import { now, pause, player, seek } from "./player.js";
import { finishSketch, isSketching, stopSketch } from "./sketching.js";
import { keepPolling, poll } from "./status.js";
import { namedClasses, store } from "./store.js";
import { watchTimeline } from "./timeline.js";
import { drawShape } from "./zones.js";

const work = (name, asked) => change(name, asked).then(poll);

const acceptAs = (named) => named && accept(named.label);

async function move(steps) {
  const event = await neighbour(current()?.id, steps);
  if (event) select(event);
}

function step(seconds) {
  pause(true);
  seek(now() + seconds);
}

function escape() {
  if (!isSketching() || current()?.draft) return dismiss();
  stopSketch();
  return tell("#hint", "");
}

// A name for buttons, the keys, what the help says of them, and the action.
const COMMANDS = [
  ["next", ["ArrowRight", "J"], "Next event", () => move(1)],
  ["previous", ["ArrowLeft", "K"], "Previous event", () => move(-1)],
  ["down", ["ArrowDown"], "", () => move(nColumns())],
  ["up", ["ArrowUp"], "", () => move(-nColumns())],
  ["accept", ["A"], "Accept, and go on", () => accept()],
  ["reject", ["R"], "Reject, and go on", reject],
  ["name", ["L"], "Accept under another name; 1 to 9 choose a class", rename],
  ["trimStart", ["I"], "Start the event at this frame", () => trim("start")],
  ["trimEnd", ["O"], "End it at this frame", () => trim("end")],
  ["box", ["B"], "Draw its box again", drawBox],
  ["mark", ["M"], "Mark an event that was missed", mark],
  ["withdraw", ["Delete", "Backspace"], "Remove the verdict", withdraw],
  ["undo", ["U"], "Undo", undo],
  ["pause", [" "], "Play or pause", () => pause()],
  ["back", [","], "A tenth of a second back; with Shift, a second", () => step(-0.1)],
  ["forward", ["."], "A tenth of a second on; with Shift, a second", () => step(0.1)],
  ["farBack", ["<"], "", () => step(-1)],
  ["farForward", [">"], "", () => step(1)],
  ["browse", ["V"], "Play the whole video", () => player.key && browse(player.key, now())],
  ["zoom", ["Z"], "Zoom in on the event", toggleZoom],
  ["why", ["W"], "Show why it was found", toggleWhy],
  ["find", ["F"], "Find more like this", () => current()?.label && work("find", gist(current()))],
  ["train", ["T"], "Train on the verdicts", () => work("train")],
  ["close", ["Escape"], "Cancel, or close the player", escape],
  ["finish", ["Enter"], "", () => (current()?.draft ? rename() : finishSketch())],
  ["help", ["?"], "", () => $("#help").showModal()],
  ["rescan", [], "", () => work("rescan")],
  ["stop", [], "", () => work("stop")],
  ["quality", [], "", () => showQuality(store.state)],
  ...["zone", "line", "ignore"].map((kind) => [kind, [], "", () => drawShape(kind)]),
  ...[..."123456789"].map((key) => [`class${key}`, [key], "", () => acceptAs(namedClasses()[key - 1])]),
];
const KEY_NAMES = { ArrowRight: "→", ArrowLeft: "←", " ": "Space", Escape: "Esc" };

// In turn, so that quick keys each judge their own event.
let queue = Promise.resolve();

// These do without the picture, so they never wait for a slow video.
const BLIND = /^(next|previous|down|up|accept|reject|name|class\d|undo|close|stop)$/;

function run([name, , , action]) {
  queue = queue.then(() => BLIND.test(name) || player.opened).then(action).catch(complain);
}

function complain(error) {
  if (error.name !== "AbortError") toast(error.message, true);
}

document.onclick = ({ target }) => {
  const name = target.closest("[data-do]")?.dataset.do;
  if (name) run(COMMANDS.find((command) => command[0] === name));
  else if (target.closest(".card")) select(target.closest(".card").event);
};

document.onkeydown = (event) => {
  const typing = event.target.matches("input:not([type=range]), select, #limits input") || $("dialog[open]");
  const combined = event.ctrlKey || event.metaKey || event.altKey;
  const key = combined ? event.key === "z" && "U" : event.key.length > 1 ? event.key : event.key.toUpperCase();
  const command = COMMANDS.find(([, keys]) => keys.includes(key));
  // Enter and Space still press a button that was reached by Tab.
  const pressing = key === "Enter" ? !isSketching() : key === " " && !player.key;
  if (typing || !command || pressing) return;
  event.preventDefault();
  if (!(event.repeat && /^[A-Z\d]$/.test(key))) run(command); // a key that is held must not judge a hundred events
};

window.onunhandledrejection = (event) => {
  event.preventDefault();
  complain(event.reason);
};

for (const [, keys, help] of COMMANDS.filter((command) => command[2])) {
  const names = keys.flatMap((key) => [element("kbd", {}, KEY_NAMES[key] ?? key), " "]);
  $("#help dl").append(element("dt", {}, ...names), element("dd", {}, help));
}

watchTimeline(async (position) => {
  const { video, seconds } = await read("moment", { position });
  await browse(video, seconds);
}, showWindow);
keepPolling();
