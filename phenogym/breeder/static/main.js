// The page's views, buttons and keys.

import { $, act, controls, onChange, onReturn, openFile, refresh, state } from "./api.js";
import { breed, choose, chosen, showGallery } from "./cards.js";
import "./clicks.js";
import { showHistory } from "./history.js";
import { lookInside } from "./inside.js";
import { showTree } from "./tree.js";

const VIEWS = { breed: () => {}, tree: showTree, history: showHistory, gallery: showGallery };
const REMEMBERED = ["strength", "aim", "generations"];

const isOverview = () => !$("tree").hidden || !$("history").hidden;

const viewNow = () => (Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "breed");

function showView() {
  const view = viewNow();
  for (const name of Object.keys(VIEWS)) $(name).hidden = name !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  scrollTo(0, 0);
  VIEWS[view]();
}

function showStrength() {
  $("strength").ariaValueText = $("strength-value").textContent = `${Number(controls().strength.toPrecision(2))}×`;
}

onChange((before) => {
  document.body.dataset.kind = $("kind").textContent = state.kind;
  document.title = `${state.kind}, generation ${state.generation} · phenogym`;
  $("folder").textContent = `Every step is saved in ${state.folder}.`;
  $("do-undo").disabled = !state.canUndo;
  $("do-forward").disabled = !state.canForward;
  $("colour").checked = Boolean(state.colour);
  const has = { colour: state.colour !== null, robots: state.kind === "robots" };
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = !has[part.dataset.for];
  $("evolving").hidden = !state.evolving;
  if (state.evolving) {
    Object.assign($("progress"), { max: state.evolving.total, value: state.evolving.done });
    $("progress-text").textContent = `Evolving. The best so far goes ${state.evolving.best.toFixed(2)} lengths.`;
  }
  if (!before) showView();
  // While evolution runs, steps come too fast for a list to be clicked on.
  else if (isOverview() && !state.evolving && (before.evolving || before.shown !== state.shown)) VIEWS[viewNow()]();
});
onReturn(() => VIEWS[viewNow()]());

function evolve(members = [...chosen]) {
  if (members.length && state.kind === "robots" && $("generations").reportValidity()) {
    act({ do: "evolve", chosen: members, generations: $("generations").valueAsNumber || 1 });
  }
}

$("do-breed").onclick = () => breed();
$("do-evolve").onclick = () => evolve();
$("do-redo").onclick = () => act({ do: "redo", controls: controls() });
for (const name of ["undo", "forward", "restart", "stop"]) $(`do-${name}`).onclick = () => act({ do: name });
$("colour").onchange = async () => {
  if (!(await act({ do: "colour", colour: $("colour").checked }))) $("colour").checked = Boolean(state.colour);
};
$("do-open").onclick = () => $("file").click();
$("file").onchange = () => {
  for (const file of $("file").files) openFile(file);
  $("file").value = "";
};
$("strength").oninput = showStrength;
$("help-button").onclick = () => $("help").showModal();
for (const id of REMEMBERED) {
  $(id).value = localStorage.getItem(id) ?? $(id).value;
  $(id).addEventListener("change", () => localStorage.setItem(id, $(id).value));
}

function moveAmongCards(key) {
  const list = document.activeElement.closest(".cards") ?? $($("breed").hidden ? "favourites" : "grid"), cards = [...list.children];
  const across = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key];
  const place = cards.indexOf(document.activeElement.closest(".card"));
  cards[place < 0 ? 0 : place + step]?.querySelector(".pick").focus();
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox], [type=range])");
  if (!state || event.ctrlKey || event.metaKey || event.altKey || isTyping || document.querySelector("dialog[open]")) return;
  if (event.key.startsWith("Arrow")) {
    if (event.target.matches("input, select") || isOverview()) return;
    event.preventDefault();
    return moveAmongCards(event.key);
  }
  const item = event.target.closest(".card"), member = item?.dataset.member;
  const parents = chosen.size ? [...chosen] : [member].filter(Boolean);
  const anywhere = { i: () => member && lookInside(member), s: () => item?.querySelector(".star").click(), "?": () => $("help").showModal() };
  const breeding = {
    b: () => breed(parents), e: () => evolve(parents), escape: () => choose([]),
    r: () => $("do-redo").click(), u: () => $("do-undo").click(), f: () => $("do-forward").click(),
  };
  const deed = { ...anywhere, ...($("breed").hidden ? {} : breeding) }[event.key.toLowerCase()];
  if (deed) event.preventDefault();
  if (!event.repeat) deed?.();
});

// Another tab, or evolution, may change the generation at any time.
async function follow() {
  if (!document.hidden) await refresh();
  setTimeout(follow, state?.evolving ? 300 : 1000);
}

addEventListener("hashchange", () => state && showView());
document.addEventListener("visibilitychange", refresh);
showStrength();
follow();
