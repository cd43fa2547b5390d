// What can be done to a migration, and when. The conditions follow the table of actions in docs/migrations.md.

import { act, ask } from '../actions.js';
import { call } from '../api.js';
import { button, field } from '../parts.js';

const is = (migration, ...states) => states.includes(migration.state);

/** An action with a `warning` asks first. */
const ACTIONS = [
  { path: 'pause', label: 'Pause', done: 'is paused', when: (m) => is(m, 'active', 'finalizing') },
  { path: 'resume', label: 'Resume', done: 'has resumed', when: (m) => is(m, 'paused') },
  { path: 'retry', label: 'Retry', done: 'is being retried', when: (m) => is(m, 'failed') },
  {
    path: 'finalize',
    label: 'Finalize',
    done: 'is being finalized',
    when: (m) => is(m, 'active', 'paused', 'finished') || (is(m, 'finalized') && m.tightening === 'failed'),
    warning: 'What is left runs without pauses, and holds only for replication lag. Then no row may remain.',
  },
  {
    path: 'tighten',
    label: 'Tighten',
    done: 'is being tightened',
    when: (m) =>
      is(m, 'finalized') && m.kind === 'single_sharding_key' && ['not_started', 'failed'].includes(m.tightening),
    warning: 'This adds and validates the constraint that exactly one key is set.',
  },
  {
    path: 'drop-guard',
    label: 'Drop guard',
    done: 'is dropping its guard',
    when: (m) =>
      (is(m, 'finalized') || (is(m, 'finished') && m.kind !== 'copy_column')) &&
      m.guarded && !m.steps.includes('drop_guard'),
    warning: 'New writes are no longer repaired. Do this only once the application’s own writes follow the rule.',
    danger: true,
  },
  {
    path: 'cancel',
    label: 'Cancel migration',
    done: 'is cancelled',
    when: (m) => !is(m, 'finalized', 'cancelled'),
    warning: 'It stops for good, and drops its index and guard trigger. Rows that it has changed stay changed.',
    danger: true,
  },
];

const TUNING = {
  batch_size: 'Rows in a batch',
  max_sub_batch_size: 'Most rows in a statement',
  pause_ms: 'Pause between statements (ms)',
  statement_timeout_ms: 'Statement timeout (ms)',
};

export const controls = (migration) => [
  is(migration, 'active', 'paused', 'failed', 'finalizing') && button('Tune', () => tune(migration)),
  ACTIONS.filter((action) => action.when(migration)).map((action) => control(migration, action)),
];

function control({ id }, { path, label, done, warning, danger }) {
  const work = async () => {
    await call('POST', `/migrations/${id}/${path}`);
    return `Migration ${id} ${done}.`;
  };
  const question = { title: `Migration ${id}: ${label.toLowerCase()}?`, text: warning, confirm: label, danger };
  return button(label, warning ? () => ask(question, work) : act(work));
}

/** Sends only what was edited, so that it does not undo another operator's change. */
const tune = (migration) =>
  ask({
    title: `Tune migration ${migration.id}`,
    text: 'This takes effect while it runs.',
    fields: Object.entries(TUNING).map(([name, label]) =>
      field(label, { name, type: 'number', value: migration[name], required: true })),
    confirm: 'Save',
  }, async (values) => {
    const edited = Object.entries(values)
      .map(([name, value]) => [name, Number(value)])
      .filter(([name, value]) => value !== migration[name]);
    await call('PATCH', `/migrations/${migration.id}`, { body: Object.fromEntries(edited) });
    return `Migration ${migration.id} is tuned.`;
  });
