// The server's state, and the requests that read and change it. Users' text is only ever set as text.

export const $ = (id) => document.getElementById(id);
export let state = null;
const listeners = [], returnListeners = [];
let asked = 0, wasLost = false;

export function onChange(listener) {
  listeners.push(listener);
}

/** For when the server answers again, after a request that it did not. */
export function onReturn(listener) {
  returnListeners.push(listener);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function address(member, what, parameters = {}) {
  return `/${member}/${what}?${new URLSearchParams({ ...parameters, of: state.identity })}`;
}

export function nameOf(member, list = state.favourites) {
  return list.find(([id]) => id === member)?.[1];
}

export function complain(message) {
  for (const banner of [$("error"), $("inside-error")]) {
    banner.textContent = message;
    banner.hidden = !message;
  }
}

export const LOST = "The breeder has stopped. Start it again with the same command: every step is saved.";

/** The response, or an error whose message is fit to show. */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    wasLost = true;
    throw new Error(LOST);
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? `The breeder failed: ${response.statusText}.`);
}

async function take(url, options) {
  const number = ++asked;
  const fresh = await (await request(url, options)).json();
  // An answer that was overtaken would put an older generation back.
  if (number !== asked || JSON.stringify(fresh) === JSON.stringify(state)) return;
  const before = state;
  state = fresh;
  if (state.error) complain(state.error);
  for (const listener of listeners) listener(before);
}

const isBusy = () => document.body.classList.contains("busy");
let turn = Promise.resolve();

export async function refresh() {
  if (isBusy()) return;
  try {
    await take("/state");
    if ($("error").textContent === LOST) complain("");
    if (!wasLost) return;
    wasLost = false;
    for (const picture of document.images) if (picture.src && !picture.naturalWidth) picture.src += "";
    for (const listener of returnListeners) listener();
  } catch (error) {
    complain(error.message);
  }
}

let waiting = null; // the last action, until it is answered

/** Actions are sent one at a time, in order, and not again while they wait. Resolves to whether it was done. */
function send(url, type, body, repeats = false) {
  if (body === waiting && !repeats) return Promise.resolve(false);
  waiting = body;
  turn = turn.then(async () => {
    document.body.classList.add("busy");
    try {
      complain("");
      await take(url, { method: "POST", headers: { "Content-Type": type }, body });
      return true;
    } catch (error) {
      complain(error.message);
      return false;
    } finally {
      if (body === waiting) waiting = null;
      document.body.classList.remove("busy");
    }
  });
  return turn;
}

export const act = (action) => send("/act", "application/json", JSON.stringify(action), ["undo", "forward"].includes(action.do));

export async function openFile(file) {
  if (file.size <= state.mostBytes) return send(`/open?${new URLSearchParams({ name: file.name })}`, "application/octet-stream", file);
  complain(`${file.name} is larger than the limit of ${state.mostBytes / 1e6} MB. Give a Picbreeder genome, or a CPPN's policy file.`);
}

/** A control that is hidden has no say. */
export function controls() {
  return { strength: 2 ** Number($("strength").value), aim: state?.colour === null ? "all" : $("aim").value };
}

/** A curved line from left to right, on an SVG drawing. */
export function curve(drawing, x1, y1, x2, y2) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`);
  return drawing.appendChild(path);
}

/** Empties a box, gives it a size in pixels, and returns a drawing that fills it. */
export function board(box, width, height) {
  const drawing = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  for (const part of [box, drawing]) Object.assign(part.style, { width: `${width}px`, height: `${height}px` });
  box.replaceChildren(drawing);
  return drawing;
}
