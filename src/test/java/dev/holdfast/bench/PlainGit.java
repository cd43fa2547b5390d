package dev.holdfast.bench;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;

/** The baselines for pins and new repositories: what a forge does with stock Git, synced. Each figure is a rate per second. */
final class PlainGit {
    private PlainGit() {}

    /** Three processes for each SHA. */
    static double pins(int clients) {
        int count = Math.max(400, 100 * clients);
        Git git = withCommits(count);
        Shell run = Shell.run(git.directory(), """
                xargs -P "$1" -n "$2" bash -ec 'for sha; do
                  git show-ref --quiet --verify refs/keep-around/$sha && continue
                  git cat-file -e $sha
                  git -c core.fsync=reference update-ref refs/keep-around/$sha $sha
                done' client < shas""", clients, count / clients);
        return count / run.seconds();
    }

    /** One process for a thousand SHAs. */
    static double batches(int count) {
        Git git = withCommits(count);
        Shell.run(git.directory(), "sed 's|.*|create refs/keep-around/& &|' shas | split -l 1000 - batch-");
        return count
                / Shell.run(
                                git.directory(),
                                "for batch in batch-*; do git -c core.fsync=reference update-ref --stdin < $batch; done")
                        .seconds();
    }

    /** Git syncs nothing of a new repository, so a second process does. There is no template, which would add sample hooks. */
    static double inits(int clients, int count) {
        Shell run = Shell.run(Leftovers.directory("inits"), """
                seq "$3" | xargs -P "$1" -n "$2" bash -ec 'for name; do
                  git init --quiet --bare --template= --initial-branch=main $name
                  sync $name/{HEAD,config,objects/{info,pack,},refs/{heads,tags,},} .
                done' client""", clients, count / clients, count);
        return count / run.seconds();
    }

    private static Git withCommits(int count) {
        Git git = Git.init(Node.ADMIN_TOKEN, "--bare");
        Unchecked.run(() -> Files.write(git.directory().resolve("shas"), git.commits("main", count)));
        return git;
    }
}
