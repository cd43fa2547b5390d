import { all, get } from '../api.js';
import { h } from '../dom.js';
import { duration, number, words } from '../format.js';
import { watch } from '../live.js';
import { badge, empty, facts, foreign, heading, link, loaded, muted, note, time, unavailable } from '../parts.js';
import { href } from '../route.js';
import { controls } from './migration-controls.js';

const NEWEST = 20;
const OFTEN = { every: 1000 };

export const migrations = ({ older }) => [
  heading('Migrations', 'Batched background changes to other databases, newest first.'),
  loaded(watch(all, '/migrations', {}, OFTEN), (every) => list(every.toReversed(), older), 'page'),
];

function list(every, older) {
  const shown = every.filter((migration, index) => older || index < NEWEST || migration.step || migration.guarded);
  return [
    every.length === 0 && h('div', { class: 'card' }, empty('There are none. An application starts one through the API.')),
    shown.map(migrationCard),
    shown.length < every.length && link(href('/migrations', { older: 'yes' }), 'Show older migrations'),
  ];
}

export function migration(query, id) {
  const source = watch(get, `/migrations/${id}`, {}, OFTEN);
  return source.value ? [heading(`Migration ${id}`), loaded(source, migrationCard)] : unavailable(source);
}

export const subject = ({ database, schema, table }) =>
  foreign([database, ...(schema === 'public' ? [] : [schema]), table].join('.'));

export function progress({ id, state, progress: share, eta_seconds: eta, hold }) {
  const tone = { failed: 'bad', paused: 'warn', cancelled: 'idle' }[state] ?? (hold ? 'warn' : share === 1 && 'good');
  const outlook = hold ? 'held' : eta === null ? state : `about ${duration(eta)} left`;
  return h('div', { class: 'progress' },
    h('progress', { class: tone, value: share, 'aria-label': `Progress of migration ${id}` }),
    h('span', {}, h('strong', {}, `${Math.floor(share * 100)}%`), muted(` · ${outlook}`)));
}

function migrationCard(migration) {
  const { id, kind, state, step, node, hold, warnings, tightening, rows_total: rows, last_error: error } = migration;
  const signal = (lead) => ({ signal, detail }) =>
    note('warn', h('strong', {}, `${lead}: ${words(signal).toLowerCase()}. `), foreign(detail));
  return h('section', { class: 'card', key: id, 'aria-label': `Migration ${id}`, tabindex: -1 },
    h('header', {},
      h('h2', {}, subject(migration), ' ', muted(`${words(kind)} #${id}`), ' ', badge(state)),
      h('div', { class: 'actions' }, controls(migration))),
    h('div', { class: 'body' },
      progress(migration),
      facts({
        Step: step ? [words(step), node && muted(' on ', foreign(node))] : muted('None left'),
        'Rows changed': [number(migration.rows_changed), rows !== null && muted(` of ${number(rows)}`)],
        'Rows unmatched': migration.rows_unmatched > 0 && number(migration.rows_unmatched),
        Pace: `${number(migration.sub_batch_size)} rows, ${number(migration.pause_ms)} ms apart`,
        'Guard trigger': migration.guarded ? 'In place' : 'None',
        Tightening: tightening !== 'not_started' && words(tightening),
        Started: time(migration.created_at),
      }),
      hold && signal('Held')(hold),
      warnings.map(signal('Not watched')),
      error && note(state === 'failed' || tightening === 'failed' ? 'bad' : '',
        h('strong', {}, 'Last error, ', time(migration.last_error_at), ': '), foreign(error))));
}
