// Builds elements. A string is always text: nothing here, or anywhere in the console, parses markup.

/** @typedef {Record<string, any>} Attributes `onclick` and the like are listeners, and `style` is an object. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] A string is the class.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(describe(document.createElement(tag), attributes), children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes]
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(describe(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes | string} attributes
 */
export function describe(element, attributes) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (name.startsWith("on")) listen(element, name, value);
    else if (name === "style") Object.entries(value).forEach(([key, it]) => element.style.setProperty(key, it));
    else if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** @typedef {(event: Event) => unknown} Listener */

/** The listeners that `describe` has set, for `redraw` to carry over. @type {WeakMap<Node, Record<string, Listener | null>>} */
const listeners = new WeakMap();

/** @param {Node} node @param {string} name Such as `onclick`. @param {Listener | null} listener */
function listen(node, name, listener) {
  // As a property, a listener would cancel its event by happening to return false.
  Object.assign(node, { [name]: listener && ((/** @type {Event} */ event) => void listener(event)) });
  listeners.set(node, { ...listeners.get(node), [name]: listener });
}

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap(nodesOf));
  return element;
}

/**
 * Makes what `element` holds look like `children`, by changing the nodes that are there. So the focus, a selection, a
 * scroll position, an open `details` and a button that is being pressed all stay.
 *
 * The children only serve as a pattern, so a listener must not refer to one of them: it has `event.currentTarget`.
 * Rows that can come, go or move need a `data-key`.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function redraw(element, ...children) {
  const focused = document.activeElement;
  const wanted = children.flatMap(nodesOf).map((node) => (node instanceof Node ? node : new Text(node)));
  mergeChildren(element, wanted);
  // A node loses the focus when it is moved among its siblings.
  if (focused instanceof HTMLElement && focused !== document.activeElement && element.contains(focused))
    focused.focus({ preventScroll: true });
  return element;
}

/** Two nodes with the same identity stand for the same thing. @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0]}`;
}

/** @param {Node} parent @param {Node[]} wanted */
function mergeChildren(parent, wanted) {
  // Reversed, so that `pop` gives the first of each identity.
  const unused = Map.groupBy([...parent.childNodes].reverse(), identity);
  const merged = wanted.map((pattern) => {
    const node = unused.get(identity(pattern))?.pop();
    return node ? merge(node, pattern) : pattern;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of merged) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} node @param {Node} pattern Of the same kind. */
function merge(node, pattern) {
  if (!(node instanceof HTMLElement || node instanceof SVGElement)) {
    if (node.nodeValue !== pattern.nodeValue) node.nodeValue = pattern.nodeValue;
    return node;
  }
  const source = /** @type {HTMLElement} */ (pattern);
  for (const name of new Set([...node.getAttributeNames(), ...source.getAttributeNames()])) {
    const value = source.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    // The content security policy forbids setting this one as an attribute.
    if (name === "style") node.style.cssText = source.style.cssText;
    else describe(node, { [name]: value });
  }
  for (const name of Object.keys({ ...listeners.get(node), ...listeners.get(source) }))
    listen(node, name, listeners.get(source)?.[name] ?? null);
  // Once somebody has used a control, its attributes no longer decide what it shows.
  const chosen = source instanceof HTMLSelectElement && source.value;
  if (node instanceof HTMLInputElement && node.type === "radio") node.checked = source.hasAttribute("checked");
  mergeChildren(node, [...source.childNodes]);
  if (node instanceof HTMLSelectElement && chosen !== false && node.value !== chosen) node.value = chosen;
  return node;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child === null || child === undefined || child === false) return [];
  return [child instanceof Node ? child : String(child)];
}

/** Calls `react` when `element` first has a size, and when that changes. @param {Element} element @param {AbortSignal} signal @param {() => void} react */
export function onResize(element, signal, react) {
  const observer = new ResizeObserver(react);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}
