package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Stock Git clients against Holdfast and against {@link HttpBackend}, on a history of over 100,000 objects. */
class GitBench {
    private static final int CLIENTS = 16;
    private static final int EACH = 20;
    private static final int TURNS = 5;

    private final Git project = Fixtures.project(13_000);
    /** By URL, the refs that the small pushes must have left. */
    private final Map<String, Map<String, String>> pushed = new HashMap<>();

    @Test
    void againstHttpBackend() throws IOException {
        try (Node node = Fixtures.node();
                HttpBackend backend = new HttpBackend()) {
            warmUp(node);

            Figures.ratio(
                    "a first push",
                    "s",
                    Turns.take(TURNS, turn -> pushAfresh(node), turn -> push(backend.create(turn + ".git"))));

            Repo repo = Repo.create(node);
            String theirs = backend.create("project.git");
            List.of(repo.url(), theirs).forEach(this::push);
            repo.prune(0);
            backend.repackWithBitmaps("project.git");
            Figures.ratio(
                    "a first clone",
                    "s",
                    Turns.take(TURNS, turn -> firstClones(repo, 1), turn -> clones(theirs, 1))
                            .map(Shell::seconds));
            Figures.ratio(
                    "the same clone 20 times, four at once: server CPU",
                    "s",
                    Turns.take(
                                    TURNS,
                                    turn -> firstClones(repo, 20),
                                    turn -> whileFrozen(node, () -> clones(theirs, 20)))
                            .map(Shell::otherCpuSeconds));

            Turns<List<Shell>> small = Turns.take(
                    TURNS,
                    turn -> smallWork(repo.url(), turn),
                    turn -> whileFrozen(node, () -> smallWork(theirs, turn)));
            report("small pushes", small.map(runs -> runs.get(0)));
            report("fetches with nothing new", small.map(runs -> runs.get(1)));
            assertThat(repo.refs()).containsAllEntriesOf(pushed.get(repo.url()));
        }
    }

    private void warmUp(Node node) {
        Repo warm = Repo.create(node);
        push(warm.url());
        warm.prune(0);
        for (int turn = 0; turn < 3; turn++) {
            firstClones(warm, 4);
            Rehearsal.clones(warm, project.run("rev-parse", "main"), 150);
            smallWork(warm.url(), turn);
            Rehearsal.pushes(node, 4000);
            Rehearsal.listings(warm, 8000);
        }
        node.api().delete(warm.path("")).statusCode(204);
        pushAfresh(node);
    }

    /** A ref comes and goes beforehand, so that no earlier answer is remembered. */
    private Shell firstClones(Repo repo, int count) {
        project.run("push", "--quiet", repo.url(), "main:passing");
        project.run("push", "--quiet", repo.url(), ":passing");
        return clones(repo.url(), count);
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
        assertThat(scratch.refs()).isEqualTo(Map.of("refs/heads/main", project.run("rev-parse", "main")));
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
    private List<Shell> smallWork(String url, int turn) {
        Path directory = Leftovers.directory("clients");
        Shell.run(directory, """
                for client in $(seq $2); do
                  git clone -q --bare --shared "$1" $client
                  for round in $(seq $3); do
                    printf 'commit refs/heads/work\\ncommitter Test <test@example.invalid> now\\ndata <<END\\nwork\\nEND\\n'
                    [ $round != 1 ] || echo 'from refs/heads/main'
                    printf 'M 644 inline module0/package0/Work.java\\ndata <<END\\n%s\\nEND\\n\\n' "$4 $client $round"
                  done | git -C $client fast-import --quiet --date-format=now
                  git -C $client rev-list --reverse main..work > $client/commits
                done""", project.directory(), CLIENTS, EACH, turn);

        for (int client = 1; client <= CLIENTS; client++) {
            Path commits = directory.resolve(client + "/commits");
            pushed.computeIfAbsent(url, unused -> new HashMap<>())
                    .put(
                            "refs/heads/client-" + client + "-" + turn,
                            Unchecked.get(() -> Files.readAllLines(commits)).get(EACH - 1));
        }
        String each =
                "seq $2 | xargs -P $2 -I CLIENT bash -ec 'cd CLIENT; for sha in $(cat commits); do git -c gc.auto=0 -c maintenance.auto=false %s; done' \"$1\"";
        return List.of(
                Shell.run(directory, each.formatted("push -q $0 $sha:refs/heads/client-CLIENT-" + turn), url, CLIENTS),
                Shell.run(directory, each.formatted("fetch -q $0 main"), url, CLIENTS));
    }

    private static void report(String work, Turns<Shell> runs) {
        int count = CLIENTS * EACH;
        Figures.ratio(work + ", 16 clients", "/s", runs.map(run -> count / run.seconds()));
        Figures.ratio(work + ": server CPU for each", "ms", runs.map(run -> 1000 * run.otherCpuSeconds() / count));
    }
}
