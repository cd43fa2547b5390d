package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Stock Git clients against Holdfast and against {@link HttpBackend}, on a history of over 100,000 objects. */
class GitBench {
    private static final int CLIENTS = 16;
    private static final int ROUNDS = 40;

    private final Git project = Fixtures.project(13_000);

    @Test
    void againstHttpBackend() throws IOException {
        try (Node node = Fixtures.node();
                HttpBackend backend = new HttpBackend()) {
            Repo warm = Repo.create(node);
            push(warm.url());
            warm.prune(0);
            smallWork(warm.url(), 3 * ROUNDS);
            clones(warm.url(), 20);
            pushAfresh(node);
            double theirPush = Clock.median(3, () -> push(backend.create(UUID.randomUUID() + ".git")));
            double ourPush = Clock.median(3, () -> pushAfresh(node));
            Figures.ratio("a first push", "s", ourPush, theirPush);

            Repo repo = Repo.create(node);
            String theirs = backend.create("project.git");
            List.of(repo.url(), theirs).forEach(this::push);
            repo.prune(0);
            backend.repackWithBitmaps("project.git");
            Figures.ratio(
                    "a first clone",
                    "s",
                    clones(repo.url(), 1).seconds(),
                    clones(theirs, 1).seconds());
            Figures.ratio(
                    "the same clone 20 times, four at once: server CPU",
                    "s",
                    clones(repo.url(), 20).otherCpuSeconds(),
                    whileFrozen(node, () -> clones(theirs, 20)).otherCpuSeconds());

            List<Shell> ours = smallWork(repo.url(), ROUNDS);
            List<Shell> baseline = whileFrozen(node, () -> smallWork(theirs, ROUNDS));
            report("small pushes", ours.get(0), baseline.get(0));
            report("fetches with nothing new", ours.get(1), baseline.get(1));
            await().ignoreExceptions()
                    .untilAsserted(() -> assertThat(repo.refs()).hasSize(CLIENTS + 1));
        }
    }

    /** What the idle node spends must not be counted as the baseline's. */
    private static <T> T whileFrozen(Node node, Supplier<T> baseline) {
        node.freeze();
        try {
            return baseline.get();
        } finally {
            node.resume();
        }
    }

    /** The repository goes again, before its housekeeping would take the cores from what follows. */
    private double pushAfresh(Node node) {
        Repo scratch = Repo.create(node);
        double seconds = push(scratch.url());
        node.api().delete(scratch.path("")).statusCode(204);
        return seconds;
    }

    private double push(String url) {
        return Shell.run(project.directory(), "git push -q \"$1\" main", url).seconds();
    }

    private static Shell clones(String url, int count) {
        return Shell.run(
                Leftovers.directory("clones"), "seq $2 | xargs -P 4 -n 1 git clone -q --bare \"$1\"", url, count);
    }

    /** Each client pushes commits that are made beforehand to its own branch, and then fetches main again and again. */
    private List<Shell> smallWork(String url, int rounds) {
        Path directory = Leftovers.directory("clients");
        Shell.run(directory, """
                for client in $(seq $2); do
                  git clone -q --bare --shared "$1" $client
                  for round in $(seq $3); do
                    printf 'commit refs/heads/work\\ncommitter Test <test@example.invalid> now\\ndata <<END\\nwork\\nEND\\n'
                    [ $round != 1 ] || echo 'from refs/heads/main'
                    printf 'M 644 inline module0/package0/Work.java\\ndata <<END\\n%s\\nEND\\n\\n' "$client $round"
                  done | git -C $client fast-import --quiet --date-format=now
                  git -C $client rev-list --reverse main..work > $client/commits
                done""", project.directory(), CLIENTS, rounds);
        String each =
                "seq $2 | xargs -P $2 -I CLIENT bash -ec 'cd CLIENT; for sha in $(cat commits); do git -c gc.auto=0 -c maintenance.auto=false %s; done' \"$1\"";
        return List.of(
                Shell.run(directory, each.formatted("push -q $0 $sha:refs/heads/client-CLIENT"), url, CLIENTS),
                Shell.run(directory, each.formatted("fetch -q $0 main"), url, CLIENTS));
    }

    private static void report(String work, Shell ours, Shell baseline) {
        int count = CLIENTS * ROUNDS;
        Figures.ratio(work + ", 16 clients", "/s", count / ours.seconds(), count / baseline.seconds());
        Figures.ratio(
                work + ": server CPU for each",
                "ms",
                1000 * ours.otherCpuSeconds() / count,
                1000 * baseline.otherCpuSeconds() / count);
    }
}
