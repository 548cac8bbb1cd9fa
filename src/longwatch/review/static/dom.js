// Making elements. Text is always set as text, so labels and file names cannot become markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

export function dot(colour) {
  const made = element("i", { className: "dot" });
  made.style.setProperty("--colour", colour);
  return made;
}

export const clipped = (text, tag = "span") => element(tag, { className: "clipped" }, text);

export function tell(selector, text) {
  const target = $(selector);
  if (target.textContent !== (text || "")) target.textContent = text || "";
  if (target.hidden !== !text) target.hidden = !text;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const head = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${head}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export const lasting = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds).slice(0, -2));
