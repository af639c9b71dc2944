// The words: each run's verdict, its chain of failures, and what two runs differ in.
import { roleColour } from './colours.js';
import { make, swatch } from './dom.js';
import { data, hasMemory } from './model.js';
import { stackList } from './stack.js';
import { bytesText, countText, timeText } from './units.js';
import { say, speech } from './words.js';

const CHAIN_LINKS = 60;
const DIFFERENCE_ROWS = 100;

/** @param {import('./words.js').Word} heading @param {'ol' | 'ul'} tag @param {string[]} items */
function headedList(heading, tag, items) {
  return items.length > 0 && make('div', {}, make('h3', {}, say(heading)), make(tag, {}, ...items.map((item) => make('li', {}, item))));
}

/** @param {import('./types.js').Run} run */
function sideOf(run) {
  return data.diff ? `${'AB'[data.runs.indexOf(run)]}: ` : '';
}

/** @param {import('./types.js').Run} run */
export function answerCard(run) {
  const answer = run.answer[speech.language];
  const process = run.processes[run.process];
  const place = process && (process.tracks.find((track) => track.device === run.device) || process).title;
  const { request } = answer;
  const asker = request ? [answer.tensor, request.operator, request.layer] : [];
  return make('section', { class: `card answer${answer.kind === 'ok' ? ' ok' : ''}` },
    make('div', { class: 'row' },
      make('h1', {}, sideOf(run) + answer.heading),
      make('span', { class: 'soft' }, data.diff ? run.name : place),
      answer.stage && make('span', { class: 'chip' }, answer.stage),
      make('span', { class: 'chip' }, say('confidence', answer.confidence)),
      run.simulated && make('span', { class: 'chip' }, say('simulated'))),
    make('p', { class: 'summary' }, answer.summary),
    answer.damage.length > 0 && make('p', { class: 'bad' }, say('partial', answer.damage.join('; '))),
    make('div', { class: 'columns' },
      make('div', {},
        headedList('advice', 'ol', answer.advice),
        request && make('div', {}, make('h3', {}, say('asked')), swatch(roleColour(request.role)), `${bytesText(request.bytes)} · ${request.role} · `, make('span', { class: 'mono' }, asker.filter(Boolean).join(' · ')))),
      make('div', { class: 'small' }, headedList('keptBy', 'ul', answer.kept_by || []), headedList('evidence', 'ul', answer.evidence), headedList('notes', 'ul', answer.notes))));
}

/** @param {import('./types.js').Mark} mark @param {string} owner */
function chainLink(mark, owner) {
  const facts = [timeText(mark.time), owner, mark.layer, mark.count > 1 && say('times', countText(mark.count)), mark.kind === 'handled' && say('handled')];
  const details = make('details', {},
    make('summary', {}, make('b', { class: 'mono' }, mark.text), make('span', { class: 'soft' }, ` · ${facts.filter(Boolean).join(' · ')}`)),
    stackList(mark.node, false));
  details.open = mark.kind === 'failure' || mark.kind === 'crash';
  return make('li', { class: mark.kind }, details);
}

/**
 * Nothing for a run that has memory to show and no failures.
 * @param {import('./types.js').Run} run
 */
export function chainCard(run) {
  const links = run.processes
    .flatMap((process) => process.marks.map((mark) => ({ mark, owner: run.processes.length > 1 ? process.title : '' })))
    .sort((a, b) => a.mark.time - b.mark.time);
  const shown = links.filter(({ mark }, at) => at < CHAIN_LINKS || mark.kind === 'failure' || mark.kind === 'crash');
  return (links.length > 0 || !hasMemory(run)) && make('section', { class: 'card' },
    make('div', { class: 'row' }, make('h2', {}, sideOf(run) + say('chain')), !hasMemory(run) && make('span', { class: 'soft' }, say('neverAllocated'))),
    make('ol', { class: 'chain' }, ...shown.map(({ mark, owner }) => chainLink(mark, owner))),
    shown.length < links.length && make('p', { class: 'soft' }, say('more', countText(links.length - shown.length))),
    headedList('consequences', 'ul', run.answer[speech.language].consequences));
}

/** @param {import('./words.js').Word} heading @param {string[][]} rows */
function differenceTable(heading, rows) {
  const cells = (/** @type {'th' | 'td'} */ tag, /** @type {string[]} */ row) => make('tr', {}, ...row.map((cell, at) => make(tag, tag === 'th' ? { style: at ? 'width:36%' : '' } : { class: 'mono' }, cell)));
  return rows.length > 0 && make('div', { class: 'scroll' },
    make('table', {}, cells('th', [say(heading), 'A', 'B']), ...rows.slice(0, DIFFERENCE_ROWS).map((row) => cells('td', row))));
}

/** @param {import('./types.js').Diff} diff */
export function diffCard(diff) {
  const [a, b] = diff.outcomes[speech.language];
  return make('section', { class: 'card', id: 'diff' },
    make('h2', {}, say(diff.first_divergence ? 'divergence' : 'agree')),
    diff.first_divergence && make('p', { class: 'summary' }, make('b', {}, 'A: '), a, ' · ', make('b', {}, 'B: '), b),
    differenceTable('environment', diff.environment.map((row) => [row.key, row.a === null ? '—' : row.a, row.b === null ? '—' : row.b])),
    differenceTable('memory', diff.memory.map((row) => [`${row.role}  ${row.layer}`, bytesText(row.a_bytes), bytesText(row.b_bytes)])));
}
