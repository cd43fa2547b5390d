import { act, ask } from '../actions.js';
import { all, call } from '../api.js';
import { h } from '../dom.js';
import { bytes, count, number, words } from '../format.js';
import { watch } from '../live.js';
import { aside, badge, button, card, foreign, heading, link, loaded, muted, table } from '../parts.js';
import { href } from '../route.js';
import { diskOf, watchActivity } from './activity.js';

/** The checks of `GET /health`. The `effect` stands in for the detail, which only an unlimited admin gets. */
export const CHECKS = {
  redis: { failure: 'Redis fails', effect: 'Refs cannot be written, and pins wait.' },
  postgresql_writes: { failure: 'PostgreSQL takes no writes', effect: 'Nothing can be changed.' },
  disk_writes: { failure: 'The disk takes no writes', effect: 'It is full, gone or too slow.' },
};

/** The answer takes up to four seconds while a store or a node is frozen. */
export const watchHealth = () => watch(all, '/health', {}, { patience: 6000 });

/** A node is healthy only if it sends heartbeats, and has just passed all its checks. */
export function condition(node, health) {
  const report = health.fresh?.find((entry) => entry.node === node.name);
  const causes = report?.answered
    ? report.checks.filter(({ up }) => !up).map(({ name, detail }) => ({ what: CHECKS[name]?.failure ?? words(name), detail }))
    : [];
  if (!node.healthy) return { label: 'unhealthy', tone: 'bad', causes, detail: report?.detail };
  if (!report) return { label: health.pending ? 'checking…' : 'unknown', tone: '', causes };
  if (!report.answered) return { label: 'not answering', tone: 'bad', causes, detail: report.detail };
  return causes.length > 0 ? { label: 'cannot write', tone: 'bad', causes } : { label: 'healthy', tone: 'good', causes };
}

function healthCell(node, health, explain) {
  const { label, tone, causes, detail } = condition(node, health);
  return [
    badge(label, tone),
    node.draining && badge('draining'),
    causes.map((cause) => aside(explain ? foreign(cause.detail) : cause.what)),
    explain && detail && aside(foreign(detail)),
  ];
}

/** A closed circuit to a lost node means only that nothing has called it. */
const circuitOf = ({ circuit, healthy }) => badge(circuit, circuit === 'closed' && !healthy ? '' : undefined);

export const nodesInBrief = (source, health) =>
  card('Nodes', link(href('/nodes'), 'Details'),
    loaded(source, (list) => table(list, (node) => node.name, {
      Name: (node) => h('strong', {}, foreign(node.name)),
      Health: (node) => healthCell(node, health, false),
      Circuit: circuitOf,
      Replicas: (node) => number(node.replicas),
    }, 'No node has joined.')));

export function nodes() {
  const [source, activity, health] = [watch(all, '/nodes'), watchActivity(), watchHealth()];
  const disk = ({ name }) => {
    const space = diskOf(activity.fresh?.find(({ node }) => node === name) ?? { samples: [] });
    return space ? h('span', { class: 'whole' }, bytes(space.free), muted(` of ${bytes(space.size)}`)) : muted('Unknown');
  };
  return [
    heading('Nodes', 'A healthy node sends heartbeats, and has just written to PostgreSQL, to Redis and to its disk.'),
    card('All nodes', muted('Circuits as the answering node sees them'),
      loaded(source, (list) => table(list, (node) => node.name, {
        Name: (node) => h('strong', {}, foreign(node.name)),
        'Virtual storage': (node) => foreign(node.virtual_storage),
        Health: (node) => healthCell(node, health, true),
        Circuit: circuitOf,
        'Free disk': disk,
        Replicas: ({ replicas, deleted_replicas: deleted }) =>
          [number(replicas), deleted > 0 && aside(h('span', { class: 'whole' }, `and ${number(deleted)} deleted`))],
        Actions: (node) => node.draining
          ? button('Stop draining', act(() => setDraining(node, false)), { 'aria-label': `Stop draining ${node.name}` })
          : button('Drain', () => drain(node, list), { 'aria-label': `Drain ${node.name}` }),
      }, 'No node has joined.'))),
  ];
}

async function setDraining({ name }, draining) {
  const { body } = await call('PATCH', `/nodes/${encodeURIComponent(name)}`, { body: { draining } });
  return draining ? `Node ${name} is draining. It has ${count(body.replicas, 'replica')} left.` : `Node ${name} takes replicas again.`;
}

function drain(node, list) {
  const takers = list.filter((other) =>
    other !== node && other.healthy && !other.draining && other.virtual_storage === node.virtual_storage);
  ask({
    title: ['Drain node ', foreign(node.name), '?'],
    text: takers.length > 0
      ? 'It gets no new replicas, and those that it has move to other nodes. A replica that no other node can take stays.'
      : 'No other node of its virtual storage can take replicas now. Its replicas stay, and no repository can be created there.',
    confirm: 'Drain',
    danger: true,
  }, () => setDraining(node, true));
}
