// One step of OtherClientsIT, through isomorphic-git.
const [command, url, dir, password, depth] = process.argv.slice(2);

require('isomorphic-git')[command]({
  fs: require('node:fs'),
  http: require('isomorphic-git/http/node'),
  url,
  dir,
  depth: Number(depth) || undefined,
  ref: command === 'push' ? 'topic' : undefined,
  onAuth: () => ({ username: 'git', password }),
});
