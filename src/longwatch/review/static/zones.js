// Drawing zones, lines and ignored areas, which go into the camera's zones file.
import { change, read } from "./api.js";
import { askName, toast } from "./dialogs.js";
import { $, clipped, element, tell } from "./dom.js";
import { pause, player } from "./player.js";
import { sketch, stopSketch } from "./sketching.js";

const NOUNS = { zone: "zone", line: "line", ignore: "ignored area" };

async function save(action, shape) {
  const { key, about } = player;
  await change(action, { video: key, ...shape });
  about.shapes = (await read("video", { video: key })).shapes;
  showShapes();
  toast(`${action === "draw" ? "Saved" : "Removed"} the ${NOUNS[shape.kind]} ${shape.name}.`);
}

export function showShapes() {
  const chips = (player.about?.shapes ?? []).map(({ kind, name }) => {
    const onclick = () => save("erase", { kind, name });
    const properties = { className: "chip", title: `Remove this ${NOUNS[kind]}`, onclick };
    return element("button", properties, element("small", {}, NOUNS[kind]), clipped(name), "×");
  });
  $("#shapes").replaceChildren(...chips);
}

export function drawShape(kind) {
  if (!player.about) return;
  pause(true);
  const how = kind === "line" ? "Drag across the path." : "Drag a rectangle, or click each corner and press Enter.";
  tell("#hint", `${how} Esc cancels.`);
  sketch(kind === "line" ? "line" : "area", async (points) => {
    stopSketch();
    tell("#hint", "");
    const name = await askName(`Name the ${NOUNS[kind]}`);
    if (name) await save("draw", { kind, name, points });
  });
}
