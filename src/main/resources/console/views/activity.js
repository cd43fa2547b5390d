// The overview's charts, drawn from the samples that the nodes have stored. Time is counted backwards, as the age in
// seconds that the API gives, so the browser's clock plays no part.

import { all } from '../api.js';
import { h } from '../dom.js';
import { bytes, number } from '../format.js';
import { watch } from '../live.js';
import { card, foreign, loaded, muted } from '../parts.js';

const SPAN = 600;
const STEP = 5;
const HEIGHT = 100;

/** A sample of this age no longer tells the present. */
const OUTDATED = 20;

export const watchActivity = () => watch(all, '/activity', {}, { every: STEP * 1000 });

/** A node's present disk, if that is known. */
export function diskOf({ samples }) {
  const last = samples.at(-1);
  return last?.age_seconds < OUTDATED && last.free_bytes !== null ? { free: last.free_bytes, size: last.size_bytes } : null;
}

export const charts = (source) =>
  card('Last ten minutes', null, loaded(source, draw, 'charts'));

function draw(nodes) {
  // Each node samples at its own moments. The sums end at the last moment for which all running nodes have a sample.
  const newest = nodes.map(({ samples }) => samples.at(-1)?.age_seconds).filter((age) => age < OUTDATED);
  const end = Math.max(0, ...newest);
  const ages = Array.from({ length: Math.floor((SPAN - end) / STEP) + 1 }, (_, step) => end + step * STEP);
  const line = (from, value) => ages.map((age) => {
    const covering = from.flatMap(({ samples }) =>
      samples.find((sample) => sample.age_seconds <= age && age < sample.age_seconds + sample.seconds + 1) ?? []);
    return { age, value: covering.length > 0 ? value(covering) : null };
  });
  const writes = line(nodes, (samples) => samples.reduce((sum, { writes, seconds }) => sum + writes / Math.max(1, seconds), 0));
  const pins = line(nodes, (samples) => Math.max(...samples.map((sample) => sample.waiting_pins)));
  const [fullest] = nodes.filter(diskOf).sort((a, b) => diskOf(a).free - diskOf(b).free);
  const rate = (value) => number(Number(value.toFixed(value < 10 ? 1 : 0)));
  const latest = ([{ value }], format) => value !== null && format(value);
  return [
    chart('Writes a second', latest(writes, rate), [writes], rate),
    chart('Waiting pins', latest(pins, number), [pins], number),
    chart('Free disk', fullest && [bytes(diskOf(fullest).free), nodes.length > 1 && muted(' on ', foreign(fullest.node))],
      nodes.map((node) => line([node], ([sample]) => sample.free_bytes)), bytes),
  ];
}

/** The scale starts at zero. A time without a sample is a gap in the line. */
function chart(title, present, lines, format) {
  const values = lines.flat().map(({ value }) => value).filter((value) => value !== null);
  const peak = values.reduce((most, value) => Math.max(most, value), 0);
  const point = ({ age, value }) => `${(SPAN - age).toFixed(1)},${(HEIGHT - (value / (peak || 1)) * HEIGHT * 0.9).toFixed(1)}`;
  const floor = ({ age }) => point({ age, value: 0 });
  const runs = lines.flatMap(unbrokenRuns);
  const range = values.length > 0 ? `peak ${format(peak)}` : 'no samples yet';
  return h('figure', { key: title },
    h('figcaption', {}, muted(title), h('strong', {}, present || muted('Unknown'))),
    h('svg', { viewBox: `0 0 ${SPAN} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `${title}: ${range}` },
      lines.length === 1 &&
        h('path', { class: 'area', d: runs.map((run) => `M${floor(run[0])} ${run.map(point).join(' ')} ${floor(run.at(-1))}Z`).join('') }),
      h('path', { class: 'line', d: runs.map((run) => `M${point(run[0])} ${run.map(point).join(' ')}`).join('') })),
    h('div', { class: 'axis', 'aria-hidden': 'true' }, muted('10 min ago'), muted(range), muted('now')));
}

function unbrokenRuns(line) {
  const runs = [[]];
  for (const point of line) {
    if (point.value === null) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((run) => run.length > 0);
}
