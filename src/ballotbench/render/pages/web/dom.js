// Small helpers for the document. Text is only ever set as text.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function paragraphs(texts, className = "") {
  return texts.map((text) => element("p", { className }, text));
}

/** The items of a `dl`, from pairs of a term and its value. */
export function terms(pairs) {
  return pairs.map(([term, value]) =>
    element("div", {}, element("dt", {}, term), element("dd", {}, value)),
  );
}

/** Fill a picker from pairs of a value and its label. It hides if there is nothing to choose. */
export function offer(select, choices, chosen) {
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
  select.value = chosen;
  select.parentElement.hidden = choices.length < 2;
}

/** Wrap `show` so that it is skipped while its arguments stay the same. */
export function onChange(show) {
  let last = null;
  return (...now) => {
    if (last?.every((value, place) => value === now[place])) return;
    last = now;
    show(...now);
  };
}
