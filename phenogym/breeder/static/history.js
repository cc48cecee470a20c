// Every step that has been shown, so that any of them can be opened again.

import { $, act, address, complain, element, request, state } from "./api.js";

const GLIMPSES = 4;

export async function showHistory() {
  const steps = await request("/history").then((response) => response.json(), (error) => complain(error.message));
  if (!steps) return;
  const items = steps.map(({ step, generation, size }) => {
    const places = [...Array(Math.min(size, GLIMPSES)).keys()];
    const pictures = places.map((place) => element("img", { loading: "lazy", alt: "", src: address(`${step}-${place}`, "portrait", { size: 96 }) }));
    const onclick = async () => (await act({ do: "reopen", step })) && (location.hash = "#breed");
    const words = element("span", {}, `Step ${step}: generation ${generation}`);
    return element("li", {}, element("button", { onclick, ariaCurrent: step === state.shown ? "true" : null }, ...pictures, words));
  });
  $("steps").replaceChildren(...items);
}
