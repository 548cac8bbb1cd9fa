// Keeping up with the server: its work in the background, and what other tabs have changed.
import { read } from "./api.js";
import { showQuality, toast } from "./dialogs.js";
import { $, clipped, dot, element, tell } from "./dom.js";
import { list, recount, showChoices, showView } from "./filters.js";
import { refresh } from "./grid.js";
import { current, dismiss } from "./inspector.js";
import { namedClasses, store } from "./store.js";

const BUSY_MILLISECONDS = 300;
const CALM_MILLISECONDS = 1500;
let queue = Promise.resolve();

function advice({ accepted, hasGuesses, classes }) {
  if (!classes.length || hasGuesses) return "";
  return accepted
    ? "Press Train to look for more. It works from one example, and gets better with each verdict."
    : "Everything that moved is listed here. Choose an event of the kind you are after, trim it with I and O, and name it.";
}

function show(state, before) {
  const { job } = state;
  const changed = (name) => JSON.stringify(state[name]) !== JSON.stringify(before?.[name]);
  document.title = `${state.title} · longwatch`;
  tell("#title", state.title);
  tell("#summary", state.summary);
  tell("#saved", ($("#saved").title = `Verdicts are saved to ${state.labelsFile}`));
  tell("#advice", advice(state));
  tell("#trouble", [job.error, ...state.faults].filter(Boolean).join(" "));
  $("#show-quality").hidden = !state.quality.length;
  $("#job").hidden = !job.running;
  tell("#job-name", [job.name, job.stage].filter(Boolean).join(": "));
  if (job.share) $("#job-share").value = job.share;
  else $("#job-share").removeAttribute("value");
  for (const button of document.querySelectorAll(".waits")) button.disabled = job.running;
  $("#losses").hidden = !state.losses.length;
  if (changed("losses")) $("#losses ul").replaceChildren(...state.losses.map((line) => element("li", {}, line)));
  if (changed("classes")) $("#names").replaceChildren(...namedClasses().slice(0, 9).map(nameButton));
  showChoices(state);
}

function nameButton({ label, colour }, index) {
  const button = element("button", { className: "chip" }, dot(colour), clipped(label), element("kbd", {}, index + 1));
  button.dataset.do = `class${index + 1}`;
  return button;
}

async function react(state, before) {
  const { job } = state;
  if (!before) {
    if (state.notes.length) toast(state.notes.join(" "), true);
    return showView("events");
  }
  const ended = !job.running && (before.job.running || before.job.number !== job.number);
  const done = ended && !job.error && job.name;
  if (done === "Looking for more") return showView("similar");
  if (done === "Training") {
    if (current() && !current().draft) dismiss(); // the guesses are new, so it is no longer listed
    if (state.quality.length) showQuality(state);
    else toast(state.notes.join(" "));
    return showView("check");
  }
  if (ended || state.edition !== before.edition) return list();
  if (state.version === before.version) return null;
  recount();
  return refresh().catch(list);
}

/** One at a time, so that an older state never follows a newer one. */
export function poll() {
  queue = queue.then(async () => {
    const state = await read("state").catch((error) => tell("#trouble", error.message));
    if (!state) return;
    const before = store.state;
    store.state = state;
    show(state, before);
    react(state, before);
  });
  return queue;
}

export async function keepPolling() {
  await poll();
  setTimeout(keepPolling, store.state?.job.running ? BUSY_MILLISECONDS : CALM_MILLISECONDS);
}
