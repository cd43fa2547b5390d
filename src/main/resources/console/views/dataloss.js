// The repositories that have fewer current replicas on healthy nodes than they should.

import { page } from '../api.js';
import { h } from '../dom.js';
import { watch } from '../live.js';
import { badge, card, foreign, link, pagedTable, repositoryLink } from '../parts.js';
import { cursor, href } from '../route.js';
import { repositoriesHeading } from './repositories.js';

const MOST_JUDGED = 100;

/** The call looks at every repository, so it is repeated less often than a list. */
const CENSUS = { every: 15_000, patience: 10_000 };

const UNREADABLE = { label: 'cannot be read', level: 'act', plural: 'cannot be read', unreadable: true };
const READ_ONLY = { label: 'takes no writes', level: 'act', plural: 'take no writes' };
const SHORT = { label: 'lacks replicas', level: 'watch', plural: 'lack replicas' };

export const severity = ({ current_replicas: current, writable }) => (current === 0 ? UNREADABLE : writable ? SHORT : READ_ONLY);

export function shortfall(loss) {
  const consequence = severity(loss) === SHORT ? '' : ` It ${severity(loss).label}.`;
  return `Current replicas on healthy nodes: ${loss.current_replicas} of ${loss.replication_factor}.${consequence}`;
}

/** The first repositories at risk, and whether the list is `cut`. If so, the unreadable ones are looked for too. */
async function atRisk(path, query, signal) {
  const { items, next } = await page(path, { limit: MOST_JUDGED }, signal);
  const worst = next ? (await page(path, { limit: MOST_JUDGED, unreadable: true }, signal)).items : [];
  return { items: [...new Map([...items, ...worst].map((loss) => [loss.repository_id, loss])).values()], cut: Boolean(next) };
}

export const watchAtRisk = () => watch(atRisk, '/dataloss', {}, CENSUS);

/** A replica on a lost node is not called current, since nobody can tell what it holds now. */
export const replicaState = ({ current, healthy, state }) => [
  state === 'sound' ? healthy && badge(current ? 'current' : 'behind') : badge(state),
  !healthy && badge('unreachable'),
];

const watchPage = (unreadable) => watch(page, '/dataloss', { unreadable: Boolean(unreadable), cursor: cursor('risks') }, CENSUS);

export const dataloss = ({ unreadable }) => [
  repositoriesHeading(),
  card('At risk',
    unreadable
      ? link(href('/repositories/at-risk'), 'Show all that are at risk')
      : link(href('/repositories/at-risk', { unreadable: 'yes' }), 'Show only those that cannot be read'),
    pagedTable(watchPage(unreadable), 'risks', (loss) => loss.repository_id, {
      Name: (loss) => repositoryLink(loss.repository_id, loss.relative_path),
      Condition: (loss) => badge(severity(loss).label, severity(loss) === SHORT ? 'warn' : 'bad'),
      'Usable replicas': (loss) => `${loss.current_replicas} of ${loss.replication_factor}`,
      Replicas: (loss) => loss.replicas.map((replica) => h('div', {}, foreign(replica.node), ' ', replicaState(replica))),
    }, unreadable ? 'No repository is known to be unreadable.' : 'No repository is known to be short of replicas.')),
];
