// A double click acts once. Its second click would repeat the first, or press whatever the first one uncovered.

const TYPED_IN = "input:not([type=checkbox], [type=range], [type=file])";
let first = null;

function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("mousedown", (event) => {
  if (event.detail === 1) first = event.target;
  // Text can still be selected, and a number stepped.
  else if (event.detail > 1 && (event.target !== first || event.target.closest("button, select"))) ignore(event);
}, true);
addEventListener("click", (event) => event.detail > 1 && !event.target.matches(TYPED_IN) && ignore(event), true);
addEventListener("dblclick", (event) => event.target !== first && ignore(event), true);
