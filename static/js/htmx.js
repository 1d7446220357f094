// The part of htmx that the console's scripts use, with its types.

/**
 * One request, as htmx hands it to listeners.
 * @typedef {object} RequestContext
 * @property {HTMLElement} sourceElement
 * @property {Event} sourceEvent
 * @property {{action: string, body: URLSearchParams, submitter?: HTMLElement | null}} request
 * @property {{status: number}} [response]
 * @property {{redirect?: string, retarget?: string}} [hx] The reply's HX- headers.
 * @property {string} [text] The reply's body.
 * @property {string} status
 */

/**
 * @typedef {object} Htmx
 * @property {(name: string, hooks: {
 *   htmx_before_morph_attr: (element: Element, change: {attrName: string, newValue: string | null}) => boolean,
 * }) => void} registerExtension
 */

/** @typedef {CustomEvent<{ctx: RequestContext, tasks: {fragment: DocumentFragment}[]}>} HtmxEvent */

export const htmx = /** @type {Htmx} */ (Reflect.get(window, "htmx"));

/**
 * Listens for an htmx event from any element.
 * @param {string} name
 * @param {(ctx: RequestContext, event: HtmxEvent) => void} listener
 */
export function onHtmx(name, listener) {
  document.addEventListener(name, (event) => {
    const htmxEvent = /** @type {HtmxEvent} */ (event);
    if (htmxEvent.detail.ctx) listener(htmxEvent.detail.ctx, htmxEvent);
  });
}
