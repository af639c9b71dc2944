/**
 * As the text report writes them: 120 MiB.
 * @param {number} bytes
 */
export function bytesText(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
  let unit = 0;
  for (; Math.abs(bytes) >= 1024; unit++) bytes /= 1024;
  const digits = Math.abs(bytes) >= 100 || Number.isInteger(bytes) ? 0 : Math.abs(bytes) < 10 ? 2 : 1;
  return `${bytes.toFixed(digits)} ${units[unit]}`;
}

/**
 * With enough digits to tell times `step` apart.
 * @param {number} microseconds
 * @param {number} step
 */
export function timeText(microseconds, step = microseconds / 1000) {
  const [scale, unit] = microseconds >= 1e6 || step >= 1e5 ? [1e6, 's'] : [1e3, 'ms'];
  const digits = Math.ceil(Math.log10(scale / Math.max(step, 1)) - 1e-9);
  return `${(microseconds / scale).toFixed(Math.max(digits, 0))} ${unit}`;
}

/** @param {number} microseconds since 1970 */
export function clockText(microseconds) {
  const date = new Date(microseconds / 1000);
  return `${date.toLocaleTimeString('en-GB')}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

/** @param {number} count */
export function countText(count) {
  return count.toLocaleString('en');
}

/**
 * The smallest of 1, 2, 5, 10, 20… that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
}
