// The views and filters, and listing the events that pass them.
import { read } from "./api.js";
import { $, clipped, dot, element, tell } from "./dom.js";
import { showList } from "./grid.js";
import { store } from "./store.js";

const DAY_SECONDS = 86400;
const RECOUNT_MILLISECONDS = 700;
const EMPTY = {
  check: "Nothing is left to check with these filters.",
  similar: "Nothing similar is left to check with these filters.",
  yes: "No accepted event passes these filters. Choose an event and press A.",
  no: "No rejected event passes these filters. Choose an event and press R.",
};
const form = $("#limits");
const shownByChoice = new Map();
const chosen = { view: "events", window: null };
let wanted = null;
let fetching = false;
let recounting;

/** Once classes have been found, plain motion is background. */
const isShown = ({ label }) =>
  shownByChoice.get(label) ?? !(label === "motion" && store.state.hasGuesses && ["events", "check"].includes(chosen.view));

function asked() {
  const { score, since, until, shortest, longest, zone, order } = form.elements;
  const seconds = (input, otherwise) => (input.value ? input.valueAsNumber / 1000 : otherwise);
  return {
    ...chosen,
    hidden: store.state.classes.filter((one) => !isShown(one)).map((one) => one.label),
    leastScore: score.valueAsNumber,
    hours: since.value || until.value ? [seconds(since, 0), seconds(until, DAY_SECONDS)] : null,
    shortest: shortest.value,
    longest: longest.value,
    zone: zone.value,
    order: order.value,
  };
}

function chip(one, count) {
  const onclick = () => {
    shownByChoice.set(one.label, !isShown(one));
    return list();
  };
  const parts = [dot(one.colour), clipped(one.label), element("small", {}, count.toLocaleString("en"))];
  return element("button", { className: "chip", ariaPressed: String(isShown(one)), onclick }, ...parts);
}

function emptiness() {
  const { job, classes, losses } = store.state;
  if (job.running) return `${job.name}. Events will appear here.`;
  if (chosen.view !== "events") return EMPTY[chosen.view];
  if (classes.length) return "No event passes these filters.";
  if (job.error) return "The videos were not searched. Press Scan to try again.";
  return losses.length ? "Nothing was found in the video that could be read." : "Nothing was found in these videos.";
}

function showSummary({ timeline, counts, total }) {
  const scrolled = $(".timeline")?.scrollTop;
  $("#timeline").innerHTML = timeline; // escaped by the server's template
  $(".timeline").scrollTop = scrolled;
  $("#when").hidden = !$(".lane");
  const countOf = new Map(Object.entries(counts));
  $("#classes").replaceChildren(...store.state.classes.map((one) => chip(one, countOf.get(one.label) ?? 0)));
  tell("#total", `${total.toLocaleString("en")} event${total === 1 ? "" : "s"}`);
}

/** One request at a time: a slider that is dragged would otherwise leave the server with dozens. */
async function catchUp() {
  if (fetching) return;
  fetching = true;
  try {
    while (wanted) {
      const withCards = wanted === "cards";
      wanted = null;
      const answer = await read("events", { ...asked(), withCards });
      showSummary(answer);
      if (!withCards) continue;
      tell("#empty", !answer.total && emptiness());
      showList(answer);
      $("#grid").dataset.list = answer.list;
    }
  } finally {
    fetching = false;
  }
}

export function list() {
  form.elements.shown.value = form.elements.score.valueAsNumber.toFixed(2);
  form.elements.order.hidden = ["check", "similar"].includes(chosen.view);
  $("#unzoom").hidden = !chosen.window;
  for (const tab of $("#views").children) tab.ariaPressed = String(tab.dataset.view === chosen.view);
  wanted = "cards";
  return catchUp();
}

/** Bring the timeline and the counts up to date once the verdicts pause. The cards stay as they are. */
export function recount() {
  clearTimeout(recounting);
  recounting = setTimeout(() => {
    wanted ??= "summary";
    catchUp();
  }, RECOUNT_MILLISECONDS);
}

/** Only the plain list of events leaves out what the model itself would. */
export function showView(name) {
  chosen.view = name;
  form.elements.score.value = name === "events" ? store.state.threshold : 0;
  $("#browse").scrollTop = 0;
  return list();
}

export function showWindow(positions) {
  chosen.window = positions;
  return list();
}

export function showChoices({ zones, hasClock, hasSimilar, accepted, rejected }) {
  const { zone } = form.elements;
  const names = ["", ...zones];
  if (String([...zone.options].map((option) => option.value)) !== String(names) || !zone.length) {
    const kept = zone.value;
    zone.replaceChildren(...names.map((name) => new Option(name || "Any zone", name, false, name === kept)));
  }
  zone.hidden = !zones.length;
  $("#hours").hidden = !hasClock;
  $("[data-view=similar]").hidden = !hasSimilar;
  $("[data-view=yes] small").textContent = accepted;
  $("[data-view=no] small").textContent = rejected;
}

$("#filters").oninput = list;
form.onsubmit = (event) => event.preventDefault();
$("#unzoom").onclick = () => showWindow(null);
for (const tab of $("#views").children) tab.onclick = () => showView(tab.dataset.view);
