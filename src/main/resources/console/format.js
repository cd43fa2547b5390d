// Numbers, times and the API's labels, as people read them.

const UNITS = [
  ['y', 365 * 86_400],
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
  ['s', 1],
];

export const number = (value) => value.toLocaleString('en');

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export function bytes(value) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, value)) / 10));
  const amount = value / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

/** The items of a list that was typed with commas or blanks between them. */
export const typedList = (text) => text.split(/[\s,]+/).filter(Boolean);

/** `lease_held` becomes "Lease held". */
export const words = (label) =>
  label === 'keep_around' ? 'Keep-around' : label[0].toUpperCase() + label.slice(1).replaceAll('_', ' ');

/** In at most `parts` units, such as "2 h 5 min". */
export function duration(seconds, parts = 2) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? UNITS.at(-1);
  const rest = Math.floor(seconds % size);
  const head = `${Math.floor(seconds / size)} ${unit}`;
  return parts > 1 && rest > 0 ? `${head} ${duration(rest, parts - 1)}` : head;
}

export function fromNow(instant) {
  const seconds = (Date.parse(instant) - Date.now()) / 1000;
  if (Math.abs(seconds) < 2) return 'now';
  return seconds > 0 ? `in ${duration(seconds, 1)}` : `${duration(-seconds, 1)} ago`;
}
