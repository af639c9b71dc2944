import { make } from './dom.js';
import { framesOf } from './model.js';

/**
 * One stack as a list, innermost first.
 * @param {number} node
 * @param {boolean} withPlumbing
 */
export function stackList(node, withPlumbing) {
  const all = framesOf(node);
  const own = all.filter((frame) => withPlumbing || !frame.isPlumbing);
  const items = (own.length ? own : all).map(({ name, isPython, isPlumbing }) => make('li', { class: isPlumbing ? 'plumbing' : isPython ? 'python' : '' }, name));
  return make('ol', { class: 'stack mono' }, ...items);
}
