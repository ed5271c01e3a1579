// Building the document. Users' text reaches it only as text nodes.
export const byId = (id) => document.getElementById(id);

/** What page-data.ts describes. */
export let data;

export function setData(page) {
  data = page;
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  for (const child of children) made.append(child);
  return made;
}

export function fill(target, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  target.replaceChildren(fragment);
}

/** The address of a plan, counted from 0, and of a step or an operator in it. */
export const addressOf = (plan, more = {}) => `#${new URLSearchParams({ plan: plan + 1, ...more })}`;

export const link = (address, ...children) => Object.assign(element("a", "", ...children), { href: address });

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
