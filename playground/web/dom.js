export const $ = (selector) => document.querySelector(selector);

/** An element. Children that are strings become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A message's parts, with what stands in backticks as code. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));

export const chip = (text, onclick) => element("button", { type: "button", className: "chip", onclick }, text);
