// Verdicts on the event in the player. Each is saved before it is shown as given.
import { change, gist } from "./api.js";
import { askName, toast } from "./dialogs.js";
import { $, tell } from "./dom.js";
import { recount } from "./filters.js";
import * as grid from "./grid.js";
import { current, describe, dismiss, revise, select } from "./inspector.js";
import { tightBox } from "./overlay.js";
import { now, pause, player, setLoop } from "./player.js";
import { sketch, stopSketch } from "./sketching.js";
import { poll } from "./status.js";
import { isNamed, namedClasses, store } from "./store.js";

const USUAL_SECONDS = 2;
const history = [];

async function show({ id, card, answered, version }) {
  store.state.version = version; // this change is not news
  await poll();
  grid.update(id, card, answered);
  if (card) tell("#empty", "");
  $("#undo").disabled = !history.length;
  recount();
}

async function save(event, changes, done, goOn = false) {
  const answer = await change("judge", { ...gist(event), ...changes });
  history.push(answer.undo);
  stopSketch();
  tell("#hint", "");
  await show(answer);
  toast(done);
  const next = goOn && !event.draft && (await grid.nextToJudge(event.id));
  if (current()?.id !== event.id) return;
  if (next) select(next);
  else if (answer.card) revise(answer.card);
  else dismiss();
}

const saveAndGoOn = (event, changes, done) => save(event, changes, done, true);

const askClass = (event) =>
  askName("What happens here?", namedClasses().map((one) => one.label), isNamed(event.label) ? event.label : "");

export async function accept(label) {
  const event = current();
  const name = event && (label ?? (isNamed(event.label) ? event.label : await askClass(event)));
  if (name) await saveAndGoOn(event, { label: name, verdict: "yes" }, `Saved as ${name}.`);
}

export async function rename() {
  const name = current() && (await askClass(current()));
  if (name) await accept(name);
}

export async function reject() {
  const event = current();
  if (event && !event.draft) await saveAndGoOn(event, { verdict: "no" }, "Saved as rejected.");
}

export async function withdraw() {
  if (current()?.verdict) await save(current(), { verdict: null }, "Verdict removed.");
}

/** Correcting a guess accepts it. */
async function correct(event, changes, what) {
  if (event.draft) return describe({ ...event, ...changes });
  const verdict = event.verdict ?? "yes";
  const label = verdict === "no" || isNamed(event.label) ? event.label : await askClass(event);
  if (label) await save(event, { ...changes, label, verdict }, `Saved the new ${what}.`);
}

/** Move the `start` or `end` to the frame on screen. The box of a long walk shrinks to the part that is left. */
export async function trim(edge) {
  const event = current();
  if (!event || !player.about) return;
  const times = { start: event.start, end: event.end, [edge]: now() };
  if (edge === "start" && times.end <= times.start) times.end = times.start + USUAL_SECONDS;
  if (times.end < times.start) throw new Error("An event cannot end before it starts.");
  await correct(event, { ...times, box: event.draft ? event.box : tightBox(times) }, edge);
}

export function drawBox() {
  if (!current() || !player.about) return;
  pause(true);
  tell("#hint", "Drag a box round the event.");
  sketch("box", ([[x1, y1], [x2, y2]]) => {
    const box = [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1) || 1, Math.abs(y2 - y1) || 1];
    return correct(current(), { box }, "box");
  });
}

/** Begin an event that was missed, at the frame on screen. It is saved once it has a name. */
export function mark() {
  if (!player.about) return toast("Click the timeline at the event first.");
  const start = now();
  setLoop([start - 5, start + 20]);
  const id = `m${crypto.randomUUID().slice(-12)}`;
  describe({ id, draft: true, video: player.key, label: "", start, end: start + USUAL_SECONDS, box: null });
  drawBox();
  tell("#hint", "Drag a box round it if others are moving too. Play to its end and press O. Then name it with L.");
}

export async function undo() {
  if (!history.length) return;
  const answer = await change("undo", { undo: history.pop() });
  await show(answer);
  toast("Undone.");
  answer.card ? select(answer.card) : dismiss();
}
