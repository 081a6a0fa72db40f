// All text reaches the page as text nodes. Nothing here parses HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// These two leave unchanged content alone, so that polling never disturbs a screen reader.

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setChildren(node, children) {
  const same =
    node.children.length === children.length &&
    children.every((child, index) => child.isEqualNode(node.children[index]));
  if (!same) node.replaceChildren(...children);
}

/** A bar that is filled to `share`, from 0 to 1. Its figure is always given in words as well. */
export function bar(share) {
  const track = element(
    "div",
    { class: "track", "aria-hidden": "true" },
    element("div", { class: "fill" }),
  );
  track.style.setProperty("--share", Math.min(share, 1).toFixed(3));
  return track;
}
