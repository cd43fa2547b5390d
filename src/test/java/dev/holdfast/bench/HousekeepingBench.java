package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a housekeeping run costs, and what it leaves, against stock Git. {@code -Dhistory} names a real repository to use. */
class HousekeepingBench {
    private static final int TURNS = 5;
    private static final int PUSHES = 200;
    private static final int PUSHES_A_RUN = 50;

    @Test
    void aFullRewrite() {
        Git project = history(52_500);
        try (Node node = Fixtures.tuned(Node.on(Stores.fresh())).jvm("-Xmx1g").start()) {
            Git theirs = Git.init(node.token(), "--bare");
            project.run("push", "--quiet", theirs.directory().toString(), "main");
            Repo repo = pushed(node, project, "main");
            Figures.ratio(
                    "the first run after a push, with no warm-up, against git repack -adb",
                    "s",
                    housekeep(repo),
                    repack(theirs));
            Figures.value(
                    "git commit-graph write --changed-paths, which that baseline leaves out",
                    "s",
                    Shell.run(theirs.directory(), "git commit-graph write --reachable --changed-paths --no-progress")
                            .seconds());

            // The default branch leaves the base's tip behind.
            Figures.ratio(
                    "a run that writes the base anew, against git repack -adb",
                    "s",
                    Turns.take(
                            TURNS,
                            turn -> {
                                project.run(
                                        "push",
                                        "--quiet",
                                        "--force",
                                        repo.url(),
                                        "main~" + (turn + 1) + ":refs/heads/main");
                                return housekeep(repo);
                            },
                            turn -> {
                                theirs.run("update-ref", "refs/heads/main", "main~");
                                return repack(theirs);
                            }));

            List<String> shas = repo.pushCommits("pinned", 20_000);
            project.run("push", "--quiet", "--force", repo.url(), "main~" + (TURNS + 1) + ":refs/heads/main");
            Load.run(node, 1, 2000, (wire, i) -> Fixtures.pin(wire, repo.id(), List.of(shas.get(i))));
            CompletableFuture<Void> housekeeping = CompletableFuture.runAsync(() -> housekeep(repo));
            Load beside = Load.run(node, 1, shas.size() - 2000, (wire, i) -> {
                if (!housekeeping.isDone()) {
                    Fixtures.pin(wire, repo.id(), List.of(shas.get(2000 + i)));
                }
            });
            assertThat(housekeeping).isCompleted();
            Figures.value("the slowest pin during such a run", "ms", beside.millis(1));
            Git.cloneOf(repo.url(), node.token(), "--bare").run("fsck", "--connectivity-only");
        }
    }

    @Test
    void aRunThatKeepsTheBase() {
        try (Node node = Fixtures.node()) {
            // The first commit brings 2,220 objects, and each other about 8.
            List<Repo> repos = Stream.of(52_500, 5000)
                    .map(commits -> pushed(node, Fixtures.project(commits), "main"))
                    .toList();
            repos.forEach(HousekeepingBench::housekeep);
            Figures.ratio(
                    "a run after 200 commits, half of them abandoned: 420,000 objects, against 42,000",
                    "s",
                    Turns.onEach(TURNS, repos, (repo, turn) -> {
                        repo.pushCommits("kept-" + turn, 100);
                        repo.pushCommits("abandoned", 100);
                        repo.deleteBranch("abandoned");
                        return housekeep(repo);
                    }));
        }
    }

    /** Both sides take a history and then its last commits one by one, every fourth on a branch of its own at first. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sizeOnDiskAndOfAClone(boolean deltas) {
        Git project = history(5000);
        try (Node node = Fixtures.node()) {
            Git theirs = Git.init(node.token(), "--bare");
            Repo repo = pushed(node, project, "main~" + PUSHES);
            project.run("push", "--quiet", theirs.directory().toString(), "main~" + PUSHES + ":refs/heads/main");
            // With no window, Git searches for no deltas, and it cannot reuse those of loose objects.
            Git client = deltas ? project : loose(project);
            for (int behind = PUSHES - 1; behind >= 0; behind--) {
                String refspec = "main~" + behind + ":refs/heads/" + (behind % 4 == 0 ? "topic-" + behind : "main");
                for (String url : List.of(repo.url(), theirs.directory().toString())) {
                    client.run("-c", "pack.window=" + (deltas ? 10 : 0), "push", "--quiet", url, refspec);
                }
                if (behind % PUSHES_A_RUN == 0) {
                    housekeep(repo);
                    theirs.run("gc", "--quiet", "--prune=now");
                }
            }
            String work = PUSHES + " pushes " + (deltas ? "with" : "without") + " deltas, against git gc: ";
            Figures.ratio(work + "on disk", "MB", megabytes(repo.directory()), megabytes(theirs.directory()));
            Figures.ratio(
                    work + "a clone", "MB", cloneMegabytes(repo.url()), cloneMegabytes("file://" + theirs.directory()));
        }
    }

    /** On the branch {@code main}. */
    private static Git history(int generatedCommits) {
        String real = System.getProperty("history");
        if (real == null) {
            return Fixtures.project(generatedCommits);
        }
        Git git = Git.init(Node.ADMIN_TOKEN, "--bare");
        git.run("fetch", "--quiet", "--no-tags", real, "HEAD:refs/heads/main");
        return git;
    }

    /** A copy whose last commits are loose objects. */
    private static Git loose(Git project) {
        Git copy = Git.init(Node.ADMIN_TOKEN, "--bare");
        copy.run(
                "fetch",
                "--quiet",
                project.directory().toString(),
                project.run("rev-parse", "main~" + PUSHES) + ":refs/heads/main");
        copy.run(
                "-c",
                "fetch.unpackLimit=" + Integer.MAX_VALUE,
                "fetch",
                "--quiet",
                project.directory().toString(),
                "main:main");
        return copy;
    }

    /** The compaction that follows a large push would do the first run's work. */
    private static Repo pushed(Node node, Git project, String revision) {
        Repo repo = Repo.create(node);
        node.stores().sql("""
                INSERT INTO jobs (kind, repository_id, node, arguments, state, run_at)
                VALUES ('compaction', ?, 'local', '{"repack": true}', 'pending', now() + interval '1 day')""", repo.id());
        project.run("push", "--quiet", repo.url(), revision + ":refs/heads/main");
        Clock.settle();
        return repo;
    }

    /** The seconds that the whole job takes. */
    static double housekeep(Repo repo) {
        try (Wire wire = new Wire(repo.node())) {
            return Clock.seconds(() -> {
                String job = "/jobs/"
                        + wire.call("POST", repo.path("/housekeeping"), Map.of("grace_seconds", 0))
                                .expect(202)
                                .json()
                                .get("id");
                await().atMost(Duration.ofMinutes(5))
                        .pollInterval(Duration.ofMillis(20))
                        .until(() -> wire.call("GET", job, null)
                                .json()
                                .get("state")
                                .asText()
                                .equals("done"));
            });
        }
    }

    private static double repack(Git git) {
        Clock.settle();
        return Shell.run(git.directory(), "git repack -adbq").seconds();
    }

    private static double cloneMegabytes(String url) {
        return megabytes(Git.cloneOf(url, Node.ADMIN_TOKEN, "--bare").directory());
    }

    static double megabytes(Path repository) {
        return Unchecked.get(() -> {
            try (Stream<Path> files = Files.walk(repository.resolve("objects"))) {
                return files.filter(Files::isRegularFile)
                                .mapToLong(file -> file.toFile().length())
                                .sum()
                        / 1e6;
            }
        });
    }
}
