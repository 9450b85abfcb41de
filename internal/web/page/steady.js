// Keeps a press from landing on a question that it was not meant for.
//
// Most changes move nothing: new cards go at the end, and a card that is settled
// elsewhere keeps its size. What does move is scrolled back where that is
// possible, and otherwise ignores the pointer until a person could have noticed.

const NOTICE_MS = 1000;
const OPEN_CARD = '.card[data-state="open"]';

/** @type {WeakMap<Element, ReturnType<typeof setTimeout>>} */
const pauses = new WeakMap();

/** @param {Element} element */
export function onScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {string} selector */
const visible = (selector) => [...document.querySelectorAll(selector)].filter(onScreen);

export const visibleOpenCards = () => visible(OPEN_CARD);

/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top;

/**
 * Makes a change to the page.
 * @param {() => void} change
 * @param {Element} [held] What to keep in place, if the person asked for the change there.
 */
export function steadily(change, held) {
  const forms = new Map(visible(".reply").map((form) => [form, topOf(form)]));
  const cards = new Map((held ? [held] : visibleOpenCards()).map((card) => [card, topOf(card)]));
  const focused = visible(".card:focus-within")[0];
  change();

  const anchors = [...cards].filter(([card]) => card === held || (card.isConnected && card.matches(OPEN_CARD)));
  const anchor = anchors.find(([card]) => card.matches(":hover")) ?? anchors[0];
  if (anchor && Math.abs(topOf(anchor[0]) - anchor[1]) >= 1) scrollBy(0, topOf(anchor[0]) - anchor[1]);
  // A long card that folds up must not take its receipt out of sight.
  if (focused?.isConnected && !onScreen(focused)) focused.scrollIntoView({ block: "nearest" });

  const shifted = [...forms].some(([form, top]) => !form.isConnected || Math.abs(topOf(form) - top) >= 2);
  for (const form of visible(".reply")) {
    const top = forms.get(form);
    if (top === undefined ? shifted || form.matches(".grants") : Math.abs(topOf(form) - top) >= 2) pause(form);
  }
}

/** @param {Element} form */
function pause(form) {
  form.classList.add("moved");
  clearTimeout(pauses.get(form));
  pauses.set(form, setTimeout(() => form.classList.remove("moved"), NOTICE_MS));
}

/**
 * Drops the presses that reach a form just after it moved. Keys are let
 * through: they go to the focus, which moves with its question.
 * @param {HTMLElement} form
 */
export function guard(form) {
  let early = false;
  form.addEventListener("pointerdown", () => (early = form.matches(".moved")), { capture: true });
  form.addEventListener("click", (event) => {
    if (event.detail > 0 && (early || form.matches(".moved"))) {
      event.preventDefault();
      event.stopPropagation();
    }
    early = false;
  }, { capture: true });
}
