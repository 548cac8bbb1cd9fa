// Asking for a name, and telling what happened.
import { $, element, tell } from "./dom.js";

let toastTimer;

export function toast(text, failed = false) {
  tell("#toast", text);
  $("#toast").classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => tell("#toast", ""), failed ? 9000 : 2500);
}

/** Resolves to the name, or to null if none was given. */
export function askName(question, known = [], usual = "") {
  const dialog = $("#naming");
  const input = dialog.querySelector("input");
  dialog.querySelector("h2").textContent = question;
  $("#known").replaceChildren(...known.map((value) => element("option", { value })));
  input.value = usual;
  dialog.returnValue = "";
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve((dialog.returnValue && input.value.trim()) || null);
  });
}

export function showQuality({ quality, earlierQuality, notes, modelFile }) {
  // Halves go to the even number, as they do in what `train` prints.
  const percent = new Intl.NumberFormat("en", { style: "percent", roundingMode: "halfEven" }).format;
  const rows = quality.map((now) => {
    const before = earlierQuality.find((one) => one.label === now.label);
    const cell = (name, format = String) => {
      const earlier = before && element("span", { className: "faint" }, `${format(before[name])} → `);
      return element("td", {}, earlier, format(now[name]));
    };
    const cells = [cell("n_examples"), cell("n_found"), cell("n_false"), cell("average_precision", percent)];
    return element("tr", {}, element("th", {}, now.label), ...cells);
  });
  $("#quality tbody").replaceChildren(...rows);
  const lines = [...notes, ...(modelFile ? [`Saved as ${modelFile}, for longwatch detect.`] : [])];
  $("#quality ul").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("#quality").showModal();
}
