import { ask } from '../actions.js';
import { all, call, get } from '../api.js';
import { h } from '../dom.js';
import { number, words } from '../format.js';
import { watch } from '../live.js';
import { MODES, modeChoice } from '../modes.js';
import { button, card, heading, link, loaded, muted } from '../parts.js';
import { href } from '../route.js';
import { session } from '../session.js';
import { charts, watchActivity } from './activity.js';
import { attention } from './attention.js';
import { watchAtRisk } from './dataloss.js';
import { total } from './jobs.js';
import { progress, subject } from './migrations.js';
import { condition, nodesInBrief, watchHealth } from './nodes.js';

export function overview() {
  const wide = session.isUnlimitedAdmin;
  const sources = {
    settings: watch(get, '/settings'),
    counts: watch(get, '/jobs/counts'),
    atRisk: watchAtRisk(),
    nodes: wide && watch(all, '/nodes'),
    migrations: wide && watch(all, '/migrations'),
    webhooks: wide && watch(all, '/webhooks'),
    activity: wide && watchActivity(),
    health: watchHealth(),
  };
  const { settings, nodes, health, migrations, activity } = sources;
  const running = migrations.value?.filter(({ state }) => ['active', 'finalizing', 'paused'].includes(state)) ?? [];
  return [
    heading('Overview', !wide && 'This token sees only part of the installation. An admin token without a limit sees all of it.'),
    figures(sources),
    attention(sources),
    activity && charts(activity),
    h('div', { class: 'columns', key: 'columns' },
      nodes && nodesInBrief(nodes, health),
      h('div', { class: 'page' }, pauseSwitch(settings), running.length > 0 && runningCard(migrations, running))),
  ];
}

/** A figure is given only while it is known. */
function figures({ counts, nodes, health, atRisk }) {
  const figure = (term, path, sources, value) =>
    h('div', { class: 'card', key: term },
      h('dt', {}, link(href(path), term)),
      h('dd', {}, sources.every((source) => source.fresh)
        ? value(...sources.map((source) => source.fresh))
        : muted(sources.some((source) => source.problem || source.overdue) ? 'Unknown' : 'Checking…')));
  return h('dl', { class: 'figures' },
    nodes && figure('Healthy nodes', '/nodes', [nodes, health], (list) =>
      [list.filter((node) => condition(node, health).label === 'healthy').length, muted(` of ${list.length}`)]),
    figure('Repositories at risk', '/repositories/at-risk', [atRisk], ({ items, cut }) => `${items.length}${cut ? '+' : ''}`),
    figure('Waiting jobs', '/jobs', [counts], (entries) => number(total(entries, 'pending'))),
    figure('Dead jobs', '/jobs', [counts], (entries) => number(total(entries, 'dead'))));
}

const runningCard = (source, migrations) =>
  card('Migrations', muted(`${migrations.length} under way`),
    loaded(source, () => migrations.map((migration) =>
      h('div', { class: 'body', key: migration.id },
        link(href(`/migrations/${migration.id}`), subject(migration)),
        progress(migration)))));

function pauseSwitch(settings) {
  const control = ({ keep_around_mode: mode, mode_before_pause: before }) =>
    mode === 'paused' ? button('Resume keep-around', () => resume(before)) : button('Pause keep-around', pause);
  return card('Keep-around', session.isUnlimitedAdmin && settings.value && control(settings.value),
    loaded(settings, ({ keep_around_mode: mode }) =>
      h('p', { class: 'body' }, h('span', {}, h('strong', {}, `${words(mode)}. `), muted(MODES[mode])))));
}

const setMode = (mode) => call('PATCH', '/settings', { body: { keep_around_mode: mode } });

const pause = () =>
  ask({
    title: 'Pause keep-around everywhere?',
    text: `${MODES.paused} This overrides every repository’s own mode. Pushes and fetches go on.`,
    confirm: 'Pause',
    danger: true,
  }, async () => {
    await setMode('paused');
    return 'Keep-around is paused.';
  });

/** If the mode before the pause is not known, none is chosen. */
const resume = (before) =>
  ask({
    title: 'Resume keep-around?',
    text: 'The pins that wait are written now, except in repositories that are paused themselves.',
    fields: modeChoice(['retry', 'once'], before),
    confirm: 'Resume',
  }, async ({ mode }) => {
    await setMode(mode);
    return 'Keep-around has resumed.';
  });
