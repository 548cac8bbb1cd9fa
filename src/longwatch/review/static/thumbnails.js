// Pictures for the cards in sight. Few are asked for at a time, so that clicks never queue behind them.
import { address, gist, request } from "./api.js";

const MOST_AT_ONCE = 2;
const eventOf = new WeakMap();
const inSight = new Set();
let underWay = 0;

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](target);
    pump();
  },
  { root: document.querySelector("#browse"), rootMargin: "200px" },
);

async function fetchPicture(picture, moving) {
  const response = await request(address("picture", { ...gist(eventOf.get(picture)), moving }));
  const url = URL.createObjectURL(await response.blob());
  picture.urls.push(url);
  return `url(${url})`;
}

async function pump() {
  const [picture] = inSight;
  if (!picture || underWay >= MOST_AT_ONCE) return;
  inSight.delete(picture);
  watcher.unobserve(picture);
  underWay += 1;
  pump();
  try {
    picture.style.backgroundImage = await fetchPicture(picture, false);
  } catch (error) {
    Object.assign(picture, { textContent: "No picture", title: error.message });
  }
  underWay -= 1;
  pump();
}

export function illustrate(picture, event) {
  let hover;
  eventOf.set(picture, event);
  picture.urls = [];
  watcher.observe(picture);
  picture.onpointerleave = () => clearTimeout(hover);
  picture.onpointerenter = () => {
    hover = setTimeout(async () => {
      picture.onpointerenter = null;
      const strip = await fetchPicture(picture, true).catch(() => null);
      if (!strip) return;
      picture.style.setProperty("--strip", strip);
      picture.classList.add("moving");
    }, 80);
  };
}

export function release(picture) {
  inSight.delete(picture);
  watcher.unobserve(picture);
  picture.urls.forEach(URL.revokeObjectURL);
}
