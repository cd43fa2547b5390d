package dev.holdfast.bench;

import static dev.holdfast.feature.git.GitExchange.line;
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
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Stock Git clients against Holdfast and against {@link HttpBackend}. With {@code -Dhistory=<Git directory>}, the whole history that is
 * pushed and cloned is that repository's default branch. {@code -Dturns} sets the number of turns.
 */
class GitBench {
    private static final int CLIENTS = 16;
    private static final int EACH = 20;
    private static final int TURNS = Integer.getInteger("turns", 5);
    private static final int DOWNLOADS = 8;

    /** By URL, the refs that the small pushes must have left. */
    private final Map<String, Map<String, String>> pushed = new HashMap<>();

    @Test
    void aWholeHistory() throws IOException {
        Git generated = HeavyHistory.of(10_000);
        Git history = Optional.ofNullable(System.getProperty("history"))
                .map(GitBench::defaultBranchOf)
                .orElse(generated);
        String tip = history.run("rev-parse", "main");
        try (Node node = Fixtures.node();
                HttpBackend backend = new HttpBackend()) {
            warmUp(node, generated);
            Repo repo = Repo.create(node);
            List<String> theirs = IntStream.range(0, TURNS)
                    .mapToObj(turn -> backend.create(turn + ".git"))
                    .toList();
            Figures.ratio(
                    "a first push",
                    "s",
                    Turns.take(
                            TURNS,
                            turn -> turn < TURNS - 1 ? pushAfresh(history, node) : pushAndHousekeep(history, repo),
                            turn -> push(history, theirs.get(turn))));
            backend.repackWithBitmaps("0.git");
            Turns<Shell> clones =
                    Turns.take(TURNS, turn -> clone(repo.url()), turn -> whileFrozen(node, () -> clone(theirs.get(0))));
            assertThat(clones.holdfast()).allMatch(clone -> clone.output().startsWith(tip));
            Figures.ratio("a whole clone", "s", clones.map(Shell::seconds));
            Figures.ratio("a whole clone: server CPU", "s", clones.map(Shell::otherCpuSeconds));
            Turns<Shell> downloads = Turns.take(
                    TURNS,
                    turn -> download(repo.url(), tip),
                    turn -> whileFrozen(node, () -> download(theirs.get(0), tip)));
            Figures.ratio(
                    "the same for clients that discard the pack, four at once",
                    "s",
                    downloads.map(run -> run.otherCpuSeconds() / DOWNLOADS));
        }
    }

    @Test
    void smallPushesAndFetches() throws IOException {
        Git project = Fixtures.project(13_000);
        try (Node node = Fixtures.node();
                HttpBackend backend = new HttpBackend()) {
            warmUpForSmallWork(node, project);
            Repo repo = Repo.create(node);
            String theirs = backend.create("project.git");
            pushAndHousekeep(project, repo);
            push(project, theirs);
            backend.repackWithBitmaps("project.git");
            Turns<List<Shell>> small = Turns.take(
                    TURNS,
                    turn -> smallWork(project, repo.url(), turn),
                    turn -> whileFrozen(node, () -> smallWork(project, theirs, turn)));
            report("small pushes", small.map(runs -> runs.get(0)));
            report("fetches with nothing new", small.map(runs -> runs.get(1)));
            assertThat(repo.refs()).containsAllEntriesOf(pushed.get(repo.url()));
        }
    }

    /** A repository whose {@code main} is that one's default branch. It borrows the objects, and changes nothing there. */
    private static Git defaultBranchOf(String directory) {
        Git git = Git.cloneOf(directory, Node.ADMIN_TOKEN, "--bare", "--shared", "--single-branch", "--no-tags");
        git.run("update-ref", "refs/heads/main", "HEAD");
        return git;
    }

    private static void warmUp(Node node, Git history) {
        Repo warm = Repo.create(node);
        pushAndHousekeep(history, warm);
        for (int round = 0; round < 10; round++) {
            download(warm.url(), history.run("rev-parse", "main"));
        }
        node.api().delete(warm.path("")).statusCode(204);
    }

    private void warmUpForSmallWork(Node node, Git project) {
        Repo warm = Repo.create(node);
        pushAndHousekeep(project, warm);
        for (int turn = 0; turn < 3; turn++) {
            smallWork(project, warm.url(), turn);
            Rehearsal.pushes(node, 4000);
            Rehearsal.listings(warm, 8000);
        }
        node.api().delete(warm.path("")).statusCode(204);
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
    private static double pushAfresh(Git history, Node node) {
        Repo scratch = Repo.create(node);
        double seconds = push(history, scratch);
        node.api().delete(scratch.path("")).statusCode(204);
        return seconds;
    }

    /** Gives the time of the push alone. */
    private static double pushAndHousekeep(Git history, Repo repo) {
        double seconds = push(history, repo);
        repo.prune(0);
        return seconds;
    }

    private static double push(Git history, Repo repo) {
        double seconds = push(history, repo.url());
        assertThat(repo.refs()).isEqualTo(Map.of("refs/heads/main", history.run("rev-parse", "main")));
        return seconds;
    }

    private static double push(Git history, String url) {
        String header = "http.extraHeader=Authorization: Bearer " + Node.ADMIN_TOKEN;
        return Clock.seconds(() -> history.run("-c", header, "push", "--quiet", url, "main"));
    }

    private static Shell clone(String url) {
        return Shell.run(Leftovers.directory("clone"), "git clone -q --bare \"$1\" .; git rev-parse main", url);
    }

    /** Git takes far longer to index a pack than a server does to send it, and what the machine spends idling meanwhile blurs the figure. */
    private static Shell download(String url, String tip) {
        String request = line("command=fetch") + "0001" + line("ofs-delta") + line("no-progress") + line("want " + tip)
                + line("done") + "0000";
        return Shell.run(Leftovers.directory("downloads"), """
                printf %s "$2" > request
                export URL=$1/git-upload-pack TOKEN=$4
                seq $3 | xargs -P 4 -n 1 bash -c '[ "$(curl -sSf --data-binary @request -H "Authorization: Bearer $TOKEN" \\
                    -H "Git-Protocol: version=2" -H "Content-Type: application/x-git-upload-pack-request" "$URL" | tail -c 4)" = 0000 ]'
                """, url, request, DOWNLOADS, Node.ADMIN_TOKEN);
    }

    /** Each client pushes commits that are made beforehand to its own branch, and then fetches main again and again. */
    private List<Shell> smallWork(Git project, String url, int turn) {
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
