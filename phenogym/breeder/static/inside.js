// One member, close up: its network with the pattern at each node, a slider on each weight, its name and its files.

import { $, act, address, board, complain, controls, curve, element, nameOf, onChange, onReturn, request, state } from "./api.js";

const BOX = 76, ICON = 50, COLUMN = 104, ROW = 78, MARGIN = 10;
const FILES = { ".png": "PNG", ".gif": "GIF", ".stl": "STL", ".vxa": "VoxCAD", ".npz": "Policy" };
let open = null; // the member, its graph, and the weights that have been moved

const isEdited = () => Object.keys(open.weights).length > 0;
const edits = () => (isEdited() ? { weights: JSON.stringify(open.weights) } : {});

const draftKey = (member) => `draft ${state.identity} ${member}`;
const savedName = () => nameOf(open.member) ?? nameOf(open.member, state.removed) ?? "";

/** Moved sliders and a typed name outlast the dialog, and the tab, until they are saved or taken back. */
function keepDraft() {
  const name = $("name").value.trim() === savedName() ? undefined : $("name").value;
  $("inside-draft").hidden = !isEdited() && name === undefined;
  if ($("inside-draft").hidden) localStorage.removeItem(draftKey(open.member));
  else localStorage.setItem(draftKey(open.member), JSON.stringify({ weights: open.weights, name }));
}

export async function lookInside(member) {
  const draft = JSON.parse(localStorage.getItem(draftKey(member))) ?? { weights: {} };
  try {
    const graph = await (await request(address(member, "graph"))).json();
    open = { member, graph, weights: draft.weights, drawing: false, stale: false };
  } catch (error) {
    return complain(error.message);
  }
  $("inside-picture").removeAttribute("src");
  complain("");
  $("name").value = draft.name ?? savedName();
  $("size-label").hidden = !state.downloads.includes(".png");
  $("download-buttons").replaceChildren(...state.downloads.map((suffix) => element("button", { value: suffix }, `↓ ${FILES[suffix]}`)));
  $("network-note").textContent = `The pattern at each node${state.kind === "robots" ? ", on a slice through the middle" : ""}: blue is negative, and red positive. Choose a node to see only its links.`;
  showGraph();
  showSliders();
  $("inside").showModal();
  await redraw();
  showMoving();
}

function showName() {
  const name = nameOf(open.member);
  $("inside-title").textContent = name || `Inside ${state.kind.slice(0, -1)} ${open.member}`;
  $("name-save").textContent = name === undefined ? "Keep in gallery" : isEdited() ? "Keep as new" : "Rename";
  $("name-remove").hidden = name === undefined;
}

function showGraph() {
  const { nodes, links, side } = open.graph;
  const byId = new Map(nodes.map((node) => [node.id, node])), counts = [];
  for (const node of nodes) node.row = (counts[node.column] = (counts[node.column] ?? 0) + 1) - 1;
  const tallest = Math.max(...counts.filter(Boolean));
  const step = Math.max(COLUMN, Math.min(190, (innerWidth * 0.6 - BOX) / Math.max(counts.length - 1, 1)));
  const x = (node) => MARGIN + node.column * step;
  const y = (node) => MARGIN + (node.row + (tallest - counts[node.column]) / 2) * ROW;
  const drawing = board($("graph"), 2 * MARGIN + (counts.length - 1) * step + BOX, MARGIN + tallest * ROW);
  for (const link of links) {
    const [from, to] = [byId.get(link.source), byId.get(link.target)];
    link.name = `${from.name} → ${to.name}`;
    link.path = curve(drawing, x(from) + (BOX + ICON) / 2, y(from) + ICON / 2, x(to) + (BOX - ICON) / 2, y(to) + ICON / 2);
    stroke(link, link.weight);
  }
  for (const node of nodes) {
    node.canvas = element("canvas", { width: side, height: side });
    node.button = element("button", { ariaLabel: `Only the links of ${node.name}`, ariaPressed: false, onclick: () => narrowTo(node) }, node.canvas);
    const box = element("div", { className: "node" }, node.button, element("span", {}, node.name));
    Object.assign(box.style, { left: `${x(node)}px`, top: `${y(node)}px` });
    $("graph").append(box);
  }
}

function stroke(link, weight) {
  link.path.setAttribute("stroke", weight < 0 ? "#2463c4" : "#d64528");
  link.path.setAttribute("stroke-width", 0.5 + Math.min(Math.abs(weight), 3));
}

function narrowTo(chosen) {
  const on = chosen.button.ariaPressed !== "true";
  for (const node of open.graph.nodes) node.button.ariaPressed = on && node === chosen;
  for (const link of open.graph.links) link.row.hidden = on && ![link.source, link.target].includes(chosen.id);
}

function showSliders() {
  for (const link of open.graph.links) {
    const limit = Math.max(open.graph.limit, Math.ceil(Math.abs(link.weight)));
    const slider = element("input", { type: "range", min: -limit, max: limit, step: 0.02, ariaLabel: link.name });
    const weight = open.weights[link.place] ?? link.weight;
    const number = element("output", { ariaHidden: true }, weight.toFixed(2));
    slider.value = weight;
    link.row = element("label", { className: link.place in open.weights ? "changed" : "" }, element("span", {}, link.name), slider, number);
    slider.oninput = () => {
      open.weights[link.place] = slider.valueAsNumber;
      number.textContent = slider.valueAsNumber.toFixed(2);
      link.row.className = "changed";
      stroke(link, slider.valueAsNumber);
      redraw();
    };
    slider.onchange = showMoving;
    slider.onfocus = link.row.onpointerenter = () => link.path.classList.add("lit");
    slider.onblur = link.row.onpointerleave = () => link.path.classList.remove("lit");
    stroke(link, weight);
  }
  $("sliders").replaceChildren(...open.graph.links.map((link) => link.row));
}

/** One request at a time: a slider that moves meanwhile is drawn next, at its latest place. */
async function redraw() {
  const own = open;
  keepDraft();
  showName();
  $("inside-reset").disabled = !isEdited();
  $("inside-caption").textContent = "";
  own.stale = true;
  if (own.drawing) return;
  own.drawing = true;
  try {
    while (own.stale && own === open) {
      own.stale = false;
      const fetched = (what, more) => request(address(own.member, what, { ...edits(), ...more })).then((response) => response.blob());
      const picture = await fetched("portrait", { size: 384 });
      if (own !== open) return;
      const sheet = fetched("patterns").then((blob) => createImageBitmap(blob));
      URL.revokeObjectURL($("inside-picture").src);
      $("inside-picture").src = URL.createObjectURL(picture);
      showPatterns(own.graph, await sheet);
    }
  } catch (error) {
    complain(error.message);
  } finally {
    own.drawing = false;
  }
}

function showPatterns({ nodes, side, across }, sheet) {
  for (const { canvas, cell } of nodes) {
    canvas.getContext("2d").drawImage(sheet, (cell % across) * side, Math.floor(cell / across) * side, side, side, 0, 0, side, side);
  }
  sheet.close();
}

let resting = 0;

/** A robot is simulated once its sliders have been still for a moment. */
function showMoving() {
  if (state.kind !== "robots") return;
  clearTimeout(resting);
  resting = setTimeout(async () => {
    const own = open, parameters = edits();
    $("inside-caption").textContent = "Simulating…";
    try {
      const trial = await (await request(address(own.member, "trial", parameters))).json();
      if (own !== open || edits().weights !== parameters.weights) return;
      $("inside-caption").textContent = trial.reason ? `It ${trial.reason}.` : `It goes ${trial.distance.toFixed(2)} body lengths.`;
      if (!trial.reason) $("inside-picture").src = address(own.member, "film", parameters);
    } catch (error) {
      complain(error.message);
    }
  }, 400);
}

/** Moved weights make a new member, the first of a new generation. Resolves to the member, if all went well. */
async function settled(forChildren) {
  if (!isEdited()) return open.member;
  const { member, weights } = open;
  if (!(await act({ do: "keep", chosen: [member], weights, controls: forChildren }))) return null;
  localStorage.removeItem(draftKey(member));
  return state.parents[0];
}

$("inside-close").onclick = () => $("inside").close();
$("inside").onclose = () => $("inside").open || complain("");
$("name").oninput = keepDraft;
$("inside-reset").onclick = () => {
  open.weights = {};
  showSliders();
  redraw().then(showMoving);
};
$("inside-breed").onclick = async () => {
  const name = $("name").value.trim(), isRenamed = name !== savedName();
  const done = await (isEdited() ? settled(controls()) : act({ do: "breed", chosen: [open.member], controls: controls() }));
  if (!done) return;
  if (isEdited() && isRenamed) localStorage.setItem(draftKey(done), JSON.stringify({ weights: {}, name }));
  $("inside").close();
  location.hash = "#breed";
};
$("naming").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("name").value.trim(), member = await settled({});
  if (!member || !(await act({ do: "name", chosen: [member], name }))) return;
  if (member === open.member) keepDraft();
  else if ($("inside").open) lookInside(member);
};
$("name-remove").onclick = () => act({ do: "remove", chosen: [open.member] });
$("downloads").onsubmit = async (event) => {
  event.preventDefault();
  const button = event.submitter;
  button.disabled = true;
  complain("");
  try {
    const response = await request(address(open.member, `download${button.value}`, { ...edits(), size: $("size").value }));
    const header = response.headers.get("Content-Disposition");
    const download = decodeURIComponent((header.match(/filename\*=UTF-8''(.+)/) ?? header.match(/filename="?([^"]+)/))[1]);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    complain(error.message);
  }
  button.disabled = false;
  button.focus();
};
onChange(() => open && showName());
onReturn(() => $("inside").open && redraw().then(showMoving));
