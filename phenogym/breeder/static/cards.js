// The grid of this generation, and the gallery. Both are lists of cards.

import { $, act, address, complain, controls, element, nameOf, onChange, onReturn, request, state } from "./api.js";
import { lookInside } from "./inside.js";

const stillness = matchMedia("(prefers-reduced-motion: reduce)");
export let chosen = new Set();

const here = () => `${state.identity} ${state.shown}`;
const portrait = (member) => address(member, "portrait", { size: state.kind === "robots" ? 264 : devicePixelRatio > 1.4 ? 384 : 256 });

function card(member, label, onPick) {
  const item = $("card").content.firstElementChild.cloneNode(true);
  item.dataset.member = member;
  item.querySelector("img").src = portrait(member);
  item.querySelector(".pick").ariaLabel = label;
  item.querySelector(".pick").onclick = onPick;
  item.querySelector(".look").onclick = () => lookInside(member);
  item.querySelector(".look").ariaLabel = `Look inside ${label}`;
  item.querySelector(".star").onclick = () => act({ do: nameOf(member) === undefined ? "name" : "remove", chosen: [member] });
  item.querySelector(".star").ariaLabel = `Keep ${label} in the gallery`;
  return item;
}

export function choose(members) {
  chosen = new Set(members);
  // It outlasts a reload. But a generation that is shown again begins with none chosen.
  sessionStorage.setItem("chosen", JSON.stringify({ [here()]: [...chosen] }));
  for (const item of $("grid").children) item.querySelector(".pick").ariaPressed = chosen.has(item.dataset.member);
  $("do-breed").disabled = $("do-evolve").disabled = !chosen.size;
  const hint = chosen.size ? `${chosen.size} chosen` : "Choose one or more parents";
  $("status").textContent = `Generation ${state.generation}. ${hint}.`;
}

export function breed(members = [...chosen]) {
  if (members.length) act({ do: "breed", chosen: members, controls: controls() });
}

function showGeneration() {
  const focused = [...$("grid").children].findIndex((item) => item.contains(document.activeElement));
  const cards = state.members.map((member, place) => {
    const toggle = () => choose(chosen.has(member) ? [...chosen].filter((one) => one !== member) : [...chosen, member]);
    const item = card(member, `${state.kind.slice(0, -1)} ${place + 1}`, toggle);
    item.querySelector(".pick").ondblclick = () => breed([...new Set([...chosen, member])]);
    return item;
  });
  $("grid").replaceChildren(...cards);
  if (focused >= 0) (cards[focused] ?? cards[0]).querySelector(".pick").focus({ preventScroll: true });
  const parents = state.parents.map((member) => {
    const picture = element("img", { src: portrait(member), alt: "Look inside this parent" });
    return element("button", { onclick: () => lookInside(member) }, picture);
  });
  $("parents").replaceChildren(parents.length ? "Bred from" : "", ...parents);
  choose(JSON.parse(sessionStorage.getItem("chosen"))?.[here()] ?? []);
}

function describeTrial(trial) {
  return trial.reason || `${trial.distance.toFixed(2)} lengths`;
}

/** Sets the robots going one by one, once their bodies are shown. It gives up on cards that have left the page. */
async function simulate(cards) {
  await Promise.allSettled(cards.map((item) => item.querySelector("img").decode()));
  for (const item of cards) {
    if (!item.isConnected || state.evolving) return;
    if (item.dataset.tried) continue;
    const caption = item.querySelector(".caption");
    caption.textContent ||= "simulating…";
    try {
      const trial = await (await request(address(item.dataset.member, "trial"))).json();
      item.dataset.tried = describeTrial(trial);
      if (!trial.reason && !stillness.matches) item.querySelector("img").src = address(item.dataset.member, "film");
      label(item);
    } catch (error) {
      return complain(error.message);
    }
  }
}

function label(item) {
  const name = nameOf(item.dataset.member), former = item.closest("#removed") && nameOf(item.dataset.member, state.removed);
  const caption = item.querySelector(".caption");
  caption.title = caption.textContent = [name ?? former, item.dataset.tried].filter(Boolean).join(", ");
  Object.assign(item.querySelector(".star"), { ariaPressed: name !== undefined, textContent: name === undefined ? "☆" : "★" });
}

function showList(list, members) {
  const kept = new Map([...list.children].map((item) => [item.dataset.member, item]));
  const cards = members.map(([member, name]) => kept.get(member) ?? card(member, name || member, () => lookInside(member)));
  if (cards.some((item, place) => item !== list.children[place]) || cards.length !== kept.size) list.replaceChildren(...cards);
  cards.forEach(label);
  return cards;
}

export function showGallery() {
  const cards = showList($("favourites"), state.favourites);
  $("former").hidden = !showList($("removed"), [...state.removed].reverse()).length;
  $("gallery-note").textContent = cards.length
    ? "Open one to name it, download it or breed from it."
    : "Nothing is kept yet. The star under a card puts it here.";
  if (state.kind === "robots") simulate(cards);
}

onReturn(() => state.kind === "robots" && simulate([...$("grid").children]));
onChange((before) => {
  const isNew = before?.shown !== state.shown || before?.identity !== state.identity;
  if (isNew) showGeneration();
  [...$("grid").children].forEach(label);
  if (!$("gallery").hidden) showGallery();
  if (state.kind === "robots" && (isNew || (before.evolving && !state.evolving))) simulate([...$("grid").children]);
});
