// The controls above the charts.
import { button, make } from './dom.js';
import { goTo, zoomAtCursor } from './gestures.js';
import { LANDMARKS, matchesOf, tracks } from './model.js';
import { redraw, showPart, shownTracks, state } from './state.js';
import { say } from './words.js';

/**
 * Selects the track's failure, or else its peak.
 * @param {import('./model.js').Track} track
 */
export function openTrack(track) {
  state.track = track;
  state.point = Math.max([track.landmark('failure'), track.landmark('peak')].find((point) => point >= 0) || 0, 0);
}

/** @param {import('./words.js').Word} label @param {HTMLElement[]} buttons */
function buttonGroup(label, buttons) {
  return make('span', { class: 'switch', role: 'group', 'aria-label': say(label), title: say(label) }, ...buttons);
}

/**
 * @param {import('./words.js').Word} label
 * @param {'byLayer' | 'byOrder'} setting
 * @param {import('./words.js').Word[]} words
 */
function twoWay(label, setting, words) {
  return buttonGroup(label, words.map((word, at) => button(say(word), () => {
    state[setting] = at === 1;
    if (setting === 'byOrder') Object.assign(state, { from: 0, to: 1 });
    redraw.page();
  }, { id: word, 'aria-pressed': state[setting] === (at === 1) })));
}

function trackChooser() {
  const titles = [say('sideBySide'), ...tracks.map((track) => track.title)];
  const chooser = make('select', { id: 'track', 'aria-label': say('show') }, ...titles.map((title) => make('option', {}, title)));
  chooser.selectedIndex = state.sideBySide ? 0 : tracks.indexOf(state.track) + 1;
  chooser.onchange = () => {
    state.sideBySide = chooser.selectedIndex === 0;
    if (!state.sideBySide) openTrack(tracks[chooser.selectedIndex - 1]);
    redraw.page();
  };
  return chooser;
}

function searchBox() {
  const box = make('input', { id: 'search', type: 'search', placeholder: say('search'), 'aria-label': say('search'), value: state.query });
  box.oninput = () => {
    state.query = box.value;
    state.matches = matchesOf(box.value);
    redraw.charts();
    redraw.moment();
  };
  onkeydown = (event) => {
    if (event.key !== '/' || document.activeElement === box) return;
    event.preventDefault();
    box.focus();
  };
  return box;
}

export function toolbarRow() {
  const jumps = LANDMARKS.flatMap(([word]) => {
    const having = shownTracks().filter((track) => track.landmark(word) >= 0);
    return having.length ? [button(say(word), () => goTo(having.includes(state.track) ? state.track : having[0], word), { id: word })] : [];
  });
  return make('div', { class: 'row small' },
    tracks.length > 1 && trackChooser(),
    twoWay('groupBy', 'byLayer', ['role', 'layer']),
    twoWay('across', 'byOrder', ['time', 'order']),
    buttonGroup('goTo', jumps),
    buttonGroup('zoom', [
      button('−', () => zoomAtCursor(0.5), { 'aria-label': say('zoomOut') }),
      button('+', () => zoomAtCursor(2), { 'aria-label': say('zoomIn') }),
      button(say('whole'), () => showPart(0, 1)),
    ]),
    make('span', { class: 'grow' }),
    searchBox());
}
