// The tree of all that have been bred from: a column for each generation, and a row for each branch.

import { $, address, board, complain, curve, element, request, state } from "./api.js";
import { lookInside } from "./inside.js";

const SIDE = 80, STEP = 112, MARGIN = 16;

export async function showTree() {
  const nodes = await request("/ancestors").then((response) => response.json(), (error) => complain(error.message));
  if (!nodes) return;
  const height = state.kind === "robots" ? (SIDE * 3) / 4 : SIDE;
  const byId = new Map(nodes.map((node) => [node.id, Object.assign(node, { parent: node.parents[0], children: [] })]));
  for (const node of nodes) {
    node.column = Math.max(0, ...node.parents.map((id) => byId.get(id).column + 1));
    byId.get(node.parent)?.children.push(node);
  }
  // Depth first. A first child stays in its parent's row.
  let rows = 0;
  for (const waiting = nodes.filter((node) => !node.parent).reverse(); waiting.length; ) {
    const node = waiting.pop(), parent = byId.get(node.parent);
    node.row = parent?.children[0] === node ? parent.row : rows++;
    waiting.push(...[...node.children].reverse());
  }
  const x = (node) => MARGIN + node.column * STEP, y = (node) => MARGIN + node.row * (height + MARGIN);
  const columns = Math.max(0, ...nodes.map((node) => node.column + 1));
  const drawing = board($("tree-canvas"), MARGIN + columns * STEP, MARGIN + rows * (height + MARGIN));
  for (const node of nodes) {
    for (const parent of node.parents.map((id) => byId.get(id))) {
      curve(drawing, x(parent) + SIDE, y(parent) + height / 2, x(node), y(node) + height / 2);
    }
    const picture = element("img", { loading: "lazy", alt: `Ancestor ${node.id}`, src: address(node.id, "portrait", { size: 2 * SIDE }) });
    const box = element("div", { className: "node" }, element("button", { onclick: () => lookInside(node.id) }, picture));
    box.classList.toggle("current", state.parents.includes(node.id));
    Object.assign(box.style, { left: `${x(node)}px`, top: `${y(node)}px` });
    $("tree-canvas").append(box);
  }
  $("tree-scroll").hidden = !nodes.length;
  $("tree-note").textContent = nodes.length
    ? "Every parent so far. Those of this generation are marked. Open any of them to branch from it."
    : "There are no ancestors yet. Breed a generation first.";
  $("tree-canvas").querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "center" });
}
