// Everything about the selected moment: the table, the flame graph and the map.
import { checkbox, fill, keepingFocus, make } from './dom.js';
import { flameGraph } from './flame.js';
import { addSegmentMap } from './map.js';
import { parts } from './model.js';
import { stackList } from './stack.js';
import { stageTextAt } from './stages.js';
import { redraw, state } from './state.js';
import { holdersOf, holderTable } from './table.js';
import { tensorCard } from './tensors.js';
import { bytesText, clockText, timeText } from './units.js';
import { say } from './words.js';

/** @param {'unfold' | 'plumbing'} setting */
function toggle(setting) {
  return checkbox(setting, say(setting), state[setting], (isOn) => {
    state[setting] = isOn;
    redraw.moment();
  });
}

/** @param {number} matching */
function momentText(matching) {
  const { track, point } = state;
  return [
    ...track.landmarksAt(point).map((word) => say(word)),
    `${timeText(track.times[point])} (${clockText(track.run.start + track.times[point])})`,
    stageTextAt(track.process, track.times[point]),
    state.sideBySide && track.title,
    state.matches.isActive && say('matching', bytesText(matching)),
  ].filter(Boolean).join(' · ');
}

/** @param {HTMLElement} section */
function showMoment(section) {
  const held = state.track.heldAt(state.point);
  const total = state.track.totals[state.point];
  const holders = holdersOf(held);
  const stacks = make('div');
  /** @param {import('./table.js').Holder | null} holder */
  const showStacks = (holder) => {
    const node = holder ? parts[holder.parts[0]].node : 0;
    const list = holder && node ? [make('h3', {}, say('stackOf', holder.layer)), make('div', { class: 'scroll' }, stackList(node, state.plumbing))] : [];
    fill(stacks, flameGraph(holder ? holder.parts : holders.flatMap((each) => each.parts), held), ...list);
  };
  showStacks(null);
  fill(section, make('div', { class: 'columns' },
    make('section', { class: 'card' },
      make('div', { class: 'row' }, make('h2', { id: 'held', class: 'grow' }, say('holds', bytesText(total))), toggle('unfold')),
      make('p', { id: 'when', class: 'soft small', 'aria-live': 'polite' }, momentText(holders.reduce((sum, holder) => sum + holder.bytes, 0))),
      holderTable(holders, total, showStacks)),
    make('section', { class: 'card' },
      make('div', { class: 'row' }, make('h2', { class: 'grow' }, say('stacks')), toggle('plumbing')),
      make('p', { class: 'soft small' }, say('stackHint')),
      stacks)),
  tensorCard());
  addSegmentMap(section);
}

export function momentSection() {
  const section = make('div');
  redraw.moment = () => keepingFocus(() => showMoment(section));
  return section;
}
