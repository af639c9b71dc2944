// A flame graph of the given parts, outermost frame on top.
import { roleColour } from './colours.js';
import { button, fill, make, showTip } from './dom.js';
import { framesOf, parts } from './model.js';
import { state } from './state.js';
import { bytesText } from './units.js';
import { say } from './words.js';

const FLAME_ROW = 20;
const THINNEST_FRAME = 0.004;

class FlameNode {
  /** @param {string} name @param {boolean} isPython @param {FlameNode | null} parent */
  constructor(name, isPython, parent) {
    this.name = name;
    this.isPython = isPython;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.bytes = 0;
    /** @type {Record<string, number>} */
    this.byRole = {};
    /** @type {Map<string, FlameNode>} */
    this.children = new Map();
  }

  /** @param {string} role @param {number} bytes */
  add(role, bytes) {
    this.bytes += bytes;
    this.byRole[role] = (this.byRole[role] || 0) + bytes;
  }
}

/** @param {number[]} chosen @param {Float64Array} held */
function treeOf(chosen, held) {
  const root = new FlameNode(say('whole'), false, null);
  for (const part of chosen) {
    const { role, layer, node } = parts[part];
    const frames = framesOf(node).filter((frame) => state.plumbing || !frame.isPlumbing).reverse();
    let at = root;
    at.add(role, held[part]);
    for (const { name, isPython } of frames.length ? frames : [{ name: layer, isPython: false }]) {
      const child = at.children.get(name) || new FlameNode(name, isPython, at);
      at.children.set(name, child);
      at = child;
      at.add(role, held[part]);
    }
  }
  return root;
}

/** @param {number[]} chosen @param {Float64Array} held */
export function flameGraph(chosen, held) {
  const graph = make('div', { class: 'flame', id: 'flame' });
  /** @type {Record<string, string>} */
  const colours = {};

  /** @param {FlameNode} focus @param {boolean} takesKeyboard */
  function show(focus, takesKeyboard) {
    /** @type {HTMLElement[]} */
    const bars = [];
    let depth = 0;
    /** @param {FlameNode} node @param {number} left @param {number} width */
    function addBar(node, left, width) {
      const roles = Object.entries(node.byRole).sort((a, b) => b[1] - a[1]);
      const colour = (colours[roles[0][0]] = colours[roles[0][0]] || roleColour(roles[0][0]));
      const bar = button(width > 0.03 ? node.name : '', () => show(node, true), {
        class: node.isPython ? 'python' : '',
        'aria-label': `${node.name}, ${bytesText(node.bytes)}`,
        style: `left:${100 * left}%;width:${100 * width}%;top:${node.depth * FLAME_ROW}px;background:${colour}${node.isPython ? '80' : '50'}`,
      });
      bar.onpointermove = (event) => showTip(event, [make('b', {}, node.name), ...roles.map(([role, bytes]) => `${bytesText(bytes)}  ${role}`)]);
      bars.push(bar);
      depth = Math.max(depth, node.depth + 1);
    }
    /** @param {FlameNode} node @param {number} left */
    function descend(node, left) {
      addBar(node, left, node.bytes / focus.bytes);
      for (const child of [...node.children.values()].sort((a, b) => b.bytes - a.bytes)) {
        if (child.bytes / focus.bytes >= THINNEST_FRAME) descend(child, left);
        left += child.bytes / focus.bytes;
      }
    }
    for (let above = focus.parent; above; above = above.parent) addBar(above, 0, 1);
    bars.reverse();
    descend(focus, 0);
    fill(graph, ...bars);
    graph.style.height = `${depth * FLAME_ROW}px`;
    if (takesKeyboard) bars[focus.depth].focus({ preventScroll: true });
  }

  graph.onpointerleave = (event) => showTip(event, []);
  if (chosen.length) show(treeOf(chosen, held), false);
  return make('div', { class: 'scroll' }, graph);
}
