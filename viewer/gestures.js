// The pointer and the keyboard on a chart.
import { Axis } from './axis.js';
import { select, showPart, state, zoom } from './state.js';

const DRAG_THRESHOLD = 4;
const KEY_STEP = 8; // pixels

function selectedPlace() {
  return new Axis(state.track).placeOfPoint(state.point);
}

/**
 * Around the selected moment, if that is in view.
 * @param {number} factor
 */
export function zoomAtCursor(factor) {
  const place = selectedPlace();
  zoom(factor, place >= state.from && place <= state.to ? place : (state.from + state.to) / 2);
}

/** @param {import('./model.js').Track} track @param {number} point */
function selectAndReveal(track, point) {
  select(track, point);
  const [place, width] = [selectedPlace(), state.to - state.from];
  if (place < state.from || place > state.to) showPart(place - width / 2, width);
}

/** @param {import('./model.js').Track} track @param {import('./words.js').Word} landmark */
export function goTo(track, landmark) {
  if (track.landmark(landmark) >= 0) selectAndReveal(track, track.landmark(landmark));
}

/** @param {import('./plot.js').Plot} plot @param {number} direction @param {boolean} pans */
function moveSideways(plot, direction, pans) {
  const width = state.to - state.from;
  if (pans) return showPart(state.from + (direction * width) / 5, width);
  const point = plot.track === state.track ? state.point : plot.axis.pointAt(selectedPlace());
  const next = plot.axis.pointAt(plot.axis.placeOfPoint(Math.max(point, 0)) + (direction * KEY_STEP * width) / plot.width);
  selectAndReveal(plot.track, next === point ? point + direction : next);
}

/** @param {HTMLCanvasElement} canvas @param {import('./plot.js').Plot} plot */
export function listenToKeys(canvas, plot) {
  canvas.onkeydown = (event) => {
    /** @type {Record<string, () => void>} */
    const actions = {
      arrowleft: () => moveSideways(plot, -1, event.shiftKey),
      arrowright: () => moveSideways(plot, 1, event.shiftKey),
      home: () => selectAndReveal(plot.track, 0),
      end: () => goTo(plot.track, 'end'),
      f: () => goTo(plot.track, 'failure'),
      p: () => goTo(plot.track, 'peak'),
      '+': () => zoomAtCursor(2),
      '=': () => zoomAtCursor(2),
      '-': () => zoomAtCursor(0.5),
      0: () => showPart(0, 1),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import('./plot.js').Plot} plot
 * @param {(event: MouseEvent, isOver: boolean) => void} hover
 */
export function listenToPointer(canvas, plot, hover) {
  /** @type {{x: number, from: number, hasMoved: boolean} | null} */
  let drag = null;
  canvas.onpointerdown = (event) => {
    drag = event.button ? null : { x: event.clientX, from: state.from, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const width = state.to - state.from;
    if (drag && Math.abs(event.clientX - drag.x) > DRAG_THRESHOLD) drag.hasMoved = true;
    if (drag && drag.hasMoved) showPart(drag.from - ((event.clientX - drag.x) / plot.width) * width, width);
    hover(event, !drag);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.hasMoved) select(plot.track, plot.pointIn(Math.floor(event.offsetX)));
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = (event) => hover(event, false);
  canvas.ondblclick = () => showPart(0, 1);
  canvas.addEventListener('wheel', (event) => {
    const width = state.to - state.from;
    if (width === 1 && event.deltaY >= 0) return; // nothing to zoom out of, so the page scrolls
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) showPart(state.from + (event.deltaX / plot.width) * width, width);
    else zoom(2 ** (-event.deltaY / (event.deltaMode ? 6 : 200)), plot.placeAt(event.offsetX));
  }, { passive: false });
}
