// The listed events, as cards. A judged card keeps its place until the events are listed again.
import { gist, read } from "./api.js";
import { $, clipped, dot, element, lasting } from "./dom.js";
import { colourOf } from "./store.js";
import { illustrate, release } from "./thumbnails.js";

const grid = $("#grid");
const BADGES = { yes: "Accepted", no: "Rejected", answered: "Same event" };
const TAIL_CHARACTERS = 10;
let listing = { list: 0, total: 0, taken: 0 };
let paging = null;
let highlighted = null;
// For each verdict given here, the other guesses at the same movement.
const answeredBy = new Map();

const cards = () => [...grid.children];
const cardOf = (id) => cards().find((card) => card.event.id === id);

const isAnswered = ({ id }) => [...answeredBy.values()].some((ids) => ids.includes(id));

/** Cut in the middle if need be, since a recorder's names differ at their ends. */
function fileName(name) {
  const halves = [clipped(name.slice(0, -TAIL_CHARACTERS)), element("span", {}, name.slice(-TAIL_CHARACTERS))];
  return element("span", { className: "file", title: name }, ...halves);
}

function fill(card, event) {
  const unchanged = card.event && JSON.stringify(gist(card.event)) === JSON.stringify(gist(event));
  const picture = unchanged ? card.firstChild : element("div", { className: "picture" });
  if (!unchanged) {
    if (card.event) release(card.firstChild);
    illustrate(picture, event);
  }
  card.event = event;
  card.ariaCurrent = String(event.id === highlighted);
  const verdict = event.verdict ?? (isAnswered(event) ? "answered" : "");
  card.dataset.verdict = verdict;
  const line = (className, ...parts) => element("div", { className: `line ${className}` }, ...parts);
  card.replaceChildren(
    picture,
    line("", dot(colourOf(event.label)), clipped(`${event.label} ${event.detail}`.trim(), "b"), event.score?.toFixed(2)),
    line("faint", clipped(event.moment.replace(/^\d{4}-/, "")), lasting(event.end - event.start)),
    line("faint", fileName(event.file)),
    element("span", { className: "badge", hidden: !verdict }, BADGES[verdict]),
  );
  return card;
}

const newCard = (event) => fill(element("button", { className: "card" }), event);

function discard(card) {
  release(card.firstChild);
  card.remove();
}

export function showList({ list, total, cards: events }) {
  cards().forEach(discard);
  answeredBy.clear();
  listing = { list, total, taken: events.length };
  grid.append(...events.map(newCard));
}

/** Show an event as it now is: in its place, or first if it is new. Without an event, remove its card. */
export function update(id, event, answered) {
  const touched = [...(answeredBy.get(id) ?? []), ...answered];
  answeredBy.set(id, answered);
  for (const other of touched.map(cardOf).filter(Boolean)) fill(other, other.event);
  const card = cardOf(id);
  if (!event) return card && discard(card);
  return card ? fill(card, event) : grid.prepend(newCard(event));
}

export function highlight(id) {
  highlighted = id;
  for (const card of cards()) card.ariaCurrent = String(card.event.id === id);
  if (grid.contains(document.activeElement)) cardOf(id)?.focus({ preventScroll: true });
  cardOf(id)?.scrollIntoView({ block: "nearest" });
}

function more() {
  const asked = listing;
  if (asked.taken >= asked.total) return null;
  paging ??= read("cards", { list: asked.list, first: asked.taken })
    .then((events) => {
      if (asked !== listing) return;
      listing.taken += events.length;
      grid.append(...events.map(newCard));
    })
    .finally(() => (paging = null));
  return paging;
}

/** Take up verdicts that were given elsewhere. */
export async function refresh() {
  const events = await read("cards", { list: listing.list, first: 0, count: listing.taken });
  const byId = new Map(events.map((event) => [event.id, event]));
  for (const card of cards()) if (byId.has(card.event.id)) fill(card, byId.get(card.event.id));
}

/** The event some cards on from another; or the first, from none. */
export async function neighbour(id, steps) {
  const from = cards().indexOf(cardOf(id));
  const place = from < 0 ? 0 : from + steps;
  if (place >= grid.children.length) await more();
  return grid.children[place]?.event;
}

export async function nextToJudge(id) {
  let next = await neighbour(id, 1);
  while (next && !next.verdict && isAnswered(next)) next = await neighbour(next.id, 1);
  return next;
}

export const nColumns = () => getComputedStyle(grid).gridTemplateColumns.split(" ").length;

new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && more(), {
  root: $("#browse"),
  rootMargin: "600px",
}).observe($("#more"));
