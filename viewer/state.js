// What the reader has chosen, and who redraws when it changes.
import { data, matchesOf, tracks } from './model.js';

const FEW_TRACKS = 4;
const NARROWEST_VIEW = 1e-9;

export const state = {
  /** The selected moment. */
  track: tracks.find((track) => track.hasVerdict) || tracks[0],
  point: 0,
  sideBySide: tracks.length > 1 && (Boolean(data.diff) || tracks.length <= FEW_TRACKS),
  byLayer: false,
  byOrder: false,
  /** The visible part of the axis, from 0 to 1. */
  from: 0,
  to: 1,
  query: '',
  matches: matchesOf(''),
  unfold: false,
  plumbing: false,
};

/** Each part of the page sets its own. */
export const redraw = { page() {}, charts() {}, plots() {}, moment() {} };

export function shownTracks() {
  return state.sideBySide ? tracks : [state.track];
}

/** @param {import('./model.js').Track} track @param {number} point */
export function select(track, point) {
  state.track = track;
  state.point = Math.min(Math.max(point, 0), track.count - 1);
  redraw.plots();
  redraw.moment();
}

/** @param {number} from @param {number} width */
export function showPart(from, width) {
  width = Math.min(Math.max(width, NARROWEST_VIEW), 1);
  state.from = Math.min(Math.max(from, 0), 1 - width);
  state.to = state.from + width;
  redraw.plots();
}

/** @param {number} factor above 1 zooms in @param {number} anchor the place that stays put */
export function zoom(factor, anchor) {
  const width = Math.max((state.to - state.from) / factor, NARROWEST_VIEW);
  showPart(anchor - ((anchor - state.from) / (state.to - state.from)) * width, width);
}
