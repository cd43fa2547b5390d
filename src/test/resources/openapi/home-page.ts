// Prints a repository's home page with the client that is generated from the OpenAPI document.
import { Configuration, ReadingApi, RepositoriesApi } from './index';

declare const process: { argv: string[] };

async function render(basePath: string, accessToken: string, id: number): Promise<string[]> {
  const configuration = new Configuration({ basePath, accessToken });
  const reading = new ReadingApi(configuration);
  const repository = await new RepositoriesApi(configuration).getRepository({ id });
  const [tip] = await reading.listCommits({ id, limit: 1 });
  // The rest of the page names the commit, so that a push cannot tear it.
  const [branches, tags, entries] = await Promise.all([
    reading.listBranches({ id, compareTo: tip.sha }),
    reading.listTags({ id }),
    reading.listRootDirectory({ id, rev: tip.sha, lastCommit: true }),
  ]);
  const readme = entries.find((entry) => entry.path === 'README.md');
  return [
    `${repository.defaultBranch}: ${tip.message.trim()}, by ${tip.author.name}`,
    ...branches.map((branch) => `branch ${branch.name}: ${branch.ahead} ahead, ${branch.behind} behind`),
    ...tags.map((tag) => `tag ${tag.name}: ${tag.message?.trim()}`),
    ...entries.map((entry) => `${entry.type} ${entry.path}: ${entry.lastCommit?.message.trim()}`),
    readme ? (await (await reading.getBlob({ id, sha: readme.sha })).text()).trim() : '',
  ];
}

const [basePath, token, id] = process.argv.slice(2);
render(basePath, token, Number(id)).then((lines) => console.log(lines.join('\n')));
