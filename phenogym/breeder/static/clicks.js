// A double click acts once. Its second click would repeat the first, or press whatever the first one uncovered.

const TYPED_IN = "input:not([type=checkbox], [type=range], [type=file])";
let first = null;

function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

/** Those who go on clicking Undo or Forward mean it. */
const isRepeat = (event) => event.detail === 2 || (event.detail > 2 && !(event.target === first && first.matches("#do-undo, #do-forward")));

addEventListener("mousedown", (event) => {
  if (event.detail === 1) first = event.target;
  // Text can still be selected, and a number stepped.
  else if (isRepeat(event) && (event.target !== first || event.target.closest("button, select"))) ignore(event);
}, true);
addEventListener("click", (event) => isRepeat(event) && !event.target.matches(TYPED_IN) && ignore(event), true);
addEventListener("dblclick", (event) => event.target !== first && ignore(event), true);
