import { ask } from '../actions.js';
import { all, call, get, page } from '../api.js';
import { h } from '../dom.js';
import { number, words } from '../format.js';
import { MODES, modeChoice } from '../modes.js';
import { badge, button, card, foreign, heading, link, muted, table } from '../parts.js';
import { href } from '../route.js';
import { session } from '../session.js';
import { attention } from './attention.js';
import { total } from './jobs.js';
import { progress, subject } from './migrations.js';

const MOST_AT_RISK = 100;

export async function overview() {
  const wide = session.isUnlimitedAdmin;
  const [settings, counts, nodes, dataloss, migrations] = await Promise.all([
    get('/settings'),
    get('/jobs/counts'),
    wide && all('/nodes'),
    wide && page('/dataloss', { limit: MOST_AT_RISK }),
    wide && all('/migrations'),
  ]);
  const mode = settings.keep_around_mode;
  const running = (migrations || []).filter(({ state }) => ['active', 'finalizing', 'paused'].includes(state));
  return [
    heading('Overview', !wide && 'Nodes and migrations are shown to an admin token that is not limited.'),
    figures(counts, nodes, dataloss),
    attention({ mode, counts, nodes, dataloss, migrations }),
    h('div', { class: 'columns', key: 'columns' },
      nodes && nodesCard(nodes),
      h('div', { class: 'page' }, pauseSwitch(mode), running.length > 0 && runningCard(running))),
  ];
}

function figures(counts, nodes, dataloss) {
  const figure = (term, value) => h('div', { class: 'card', key: term }, h('dt', {}, term), h('dd', {}, value));
  return h('dl', { class: 'figures' },
    nodes && figure('Healthy nodes', [nodes.filter((node) => node.healthy).length, muted(` of ${nodes.length}`)]),
    dataloss && figure('Repositories short of replicas', `${dataloss.items.length}${dataloss.next ? '+' : ''}`),
    figure('Waiting jobs', number(total(counts, 'pending'))),
    figure('Dead jobs', number(total(counts, 'dead'))));
}

const nodesCard = (nodes) =>
  card('Nodes', muted('Circuits as this node sees them'),
    table(nodes, (node) => node.name, {
      Name: (node) => h('strong', {}, foreign(node.name)),
      'Virtual storage': (node) => foreign(node.virtual_storage),
      Health: (node) => [badge(node.healthy ? 'healthy' : 'unhealthy'), node.draining && badge('draining')],
      Circuit: (node) => badge(node.circuit),
      Replicas: (node) => [number(node.replicas), node.deleted_replicas > 0 && muted(` and ${number(node.deleted_replicas)} deleted`)],
    }, 'No node has joined.'));

const runningCard = (migrations) =>
  card('Migrations', muted(`${migrations.length} under way`),
    migrations.map((migration) =>
      h('div', { class: 'body', key: migration.id },
        link(href(`/migrations/${migration.id}`), subject(migration)),
        progress(migration))));

function pauseSwitch(mode) {
  const control = mode === 'paused' ? button('Resume keep-around', resume) : button('Pause keep-around', pause);
  return card('Keep-around', session.isUnlimitedAdmin && control,
    h('p', { class: 'body' }, h('span', {}, h('strong', {}, `${words(mode)}. `), muted(MODES[mode]))));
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

const resume = () =>
  ask({
    title: 'Resume keep-around?',
    text: 'The pins that wait are written now, except in repositories that are paused themselves.',
    fields: modeChoice(['retry', 'once'], 'retry'),
    confirm: 'Resume',
  }, async ({ mode }) => {
    await setMode(mode);
    return 'Keep-around has resumed.';
  });
