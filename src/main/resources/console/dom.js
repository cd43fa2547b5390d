// Builds and updates the page. Text only ever becomes text nodes: nothing here parses HTML.

const HANDLERS = ['onclick', 'oninput', 'onsubmit'];
const SVG_TAGS = ['svg', 'path'];

/** Attributes that follow what the user does, once the element is on the page. */
const LIVE_ATTRIBUTES = ['open', 'aria-busy'];

/**
 * An element. Children and attributes that are null, undefined or false are left out.
 * The attribute `key` gives an element an identity that `patch` respects.
 */
export function h(tag, attributes, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (isPresent(value)) element.setAttribute(name === 'key' ? 'data-key' : name, value === true ? '' : value);
  }
  element.append(...nodes(children));
  return element;
}

/**
 * Makes the children of `parent` look like `content`, changing as little as it can, so that focus, selection and typed
 * text survive. If the focused element has to go, the focus moves to the nearest region around it that stays.
 */
export function patch(parent, content) {
  const around = [];
  for (let node = document.activeElement; node && parent.contains(node); node = node.parentElement) around.push(node);
  patchChildren(parent, nodes([content]));
  if (around.length > 0 && document.activeElement !== around[0]) {
    const stays = around.find((node) => node.isConnected && node.matches('a, button, input, [tabindex]'));
    (stays ?? parent.querySelector('h1'))?.focus({ preventScroll: true });
  }
}

function patchChildren(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes], identity);
  const kept = wanted.map((node) => {
    const live = spare.get(identity(node))?.shift();
    return live ? patchNode(live, node) : node;
  });
  [...spare.values()].flat().forEach((node) => node.remove());
  kept.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

/** An input's `value` attribute is only its default, so setting it leaves what has been typed. */
function patchNode(live, wanted) {
  if (live instanceof Text) {
    if (live.data !== wanted.data) live.data = wanted.data;
    return live;
  }
  for (const name of live.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !LIVE_ATTRIBUTES.includes(name)) live.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (live.getAttribute(name) !== value && !LIVE_ATTRIBUTES.includes(name)) live.setAttribute(name, value);
  }
  for (const name of HANDLERS) live[name] = wanted[name];
  patchChildren(live, [...wanted.childNodes]);
  return live;
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ''}`;

const isPresent = (value) => value !== null && value !== undefined && value !== false;

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
