package dev.holdfast.feature.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One {@code kill -9} catches several repositories, each at a bad moment. The tests look at what the next start makes of them. */
@Tag("slow")
class KilledNodeIT {
    private static final Map<String, Filled> repos = new HashMap<>();
    private static Node node;

    /** A repository with a branch, a pinned commit, and one that only the grace period keeps. */
    private record Filled(Repo repo, Path directory, String branch, String pinned, String unpinned) {
        static Filled create(String name) {
            Repo repo = Repo.create(node, Map.of("relative_path", name));
            String branch = repo.pushCommits("main", 1).get(0);
            if (name.equals("beside")) {
                // That gives it a base, which the next run leaves in place.
                repo.prune(0);
            }
            List<String> topic = repo.pushCommits("topic", 2);
            repo.pin("review", topic.get(0)).statusCode(200);
            repo.deleteBranch("topic");
            return new Filled(repo, repo.directory(), branch, topic.get(0), topic.get(1));
        }
    }

    @BeforeAll
    static void killAndRestart() throws Exception {
        node = Node.on(Stores.fresh()).start();
        for (String name : List.of("locked", "lost", "garbled", "emptied", "aside", "beside", "pushing", "renamed")) {
            repos.put(name, Filled.create(name));
        }

        renameDuringTransfers();
        try (Connection lock = node.stores().connect();
                GitExchange push = GitExchange.push(repos.get("pushing").repo, "refs/heads/half", "1".repeat(40))) {
            push.send("PACK");
            CompletableFuture<Void> renames = CompletableFuture.runAsync(KilledNodeIT::renameUntilKilled);
            stopHousekeepingAtTheFence(lock, repos.get("aside"));
            stopHousekeepingAtTheFence(lock, repos.get("beside"));
            assertThat(repos.get("beside").directory.resolve("holdfast-aside/pack"))
                    .isDirectoryNotContaining("glob:**.bitmap");
            node.kill();
            await().until(renames::isDone);
        }
        node.stores().sql("DELETE FROM jobs WHERE kind = 'housekeeping'");
        Files.writeString(reftable("locked").resolve("tables.list.lock"), "");
        FileUtils.delete(reftable("lost").toFile(), FileUtils.RECURSIVE);
        for (String table : Files.readAllLines(reftable("garbled").resolve("tables.list"))) {
            Files.writeString(reftable("garbled").resolve(table), "garbage".repeat(40));
        }
        Files.writeString(reftable("emptied").resolve("tables.list"), "");
        node.start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"locked", "lost", "garbled", "emptied", "aside", "beside", "pushing"})
    void everythingIsThereAndWritesWorkWithNoOperator(String name) {
        Filled filled = repos.get(name);
        Repo repo = filled.repo;

        assertThat(repo.refs()).isEqualTo(Map.of("refs/heads/main", filled.branch));
        assertThat(repo.canFetch(filled.unpinned)).isTrue();
        assertThat(GitExchange.files(repo)).allMatch(file -> file.startsWith("pack-"));
        String next = repo.pushCommits("next", 1).get(0);
        repo.prune(0);
        assertThat(repo.refs()).containsEntry("refs/heads/next", next);
        assertThat(repo.canFetch(filled.pinned)).isTrue();
        try (FileRepository disk = Unchecked.get(() -> new FileRepository(filled.directory.toFile()))) {
            assertThat(Unchecked.get(() -> disk.exactRef("refs/keep-around/" + filled.pinned)))
                    .isNotNull();
        }
    }

    @Test
    void afterRenamesExactlyOneNameResolvesWithTheSameIdAndDirectory() {
        Filled filled = repos.get("renamed");

        assertThat(node.api().list("/repositories?prefix=renamed"))
                .extracting(item -> item.get("id"))
                .containsExactly((int) filled.repo.id());
        assertThat(filled.repo.directory()).isEqualTo(filled.directory);
        assertThat(filled.repo.refs()).containsKey("refs/heads/during");
        filled.repo.patch(Map.of("keep_around_mode", "retry")).statusCode(200);
        filled.repo.awaitPin(filled.unpinned, "kept");
    }

    private static void renameDuringTransfers() {
        Filled filled = repos.get("renamed");
        Git git = Git.init(node.token());
        git.run("config", "core.compression", "0");
        String large = git.commit("large", "noise", GitExchange.noise(16 << 20));
        git.run("push", filled.repo.url(), "main:refs/heads/large");
        String small = git.commit("small");
        filled.repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        filled.repo.pin("review", filled.unpinned).statusCode(202);
        try (GitExchange clone = GitExchange.slowClone(filled.repo, large);
                GitExchange push = GitExchange.push(filled.repo, "refs/heads/during", small)) {
            filled.repo.patch(Map.of("relative_path", "renamed-once")).statusCode(200);
            assertThat(push.send(GitExchange.pack(git, "main~..main", "--revs")).answer())
                    .contains("ok refs/heads/during");
            clone.finishClone(large);
        }
    }

    /** It ends with the failure of the call that the kill interrupts. */
    private static void renameUntilKilled() {
        for (int name = 0; node.isRunning(); name++) {
            repos.get("renamed").repo.patch(Map.of("relative_path", "renamed-" + name));
        }
    }

    /** The fence is raised with the packs aside, and needs the repository's row. So does the API, which is why the job is inserted. */
    private static void stopHousekeepingAtTheFence(Connection lock, Filled filled) throws Exception {
        lock.setAutoCommit(false);
        try (Statement statement = lock.createStatement()) {
            statement.execute("SELECT FROM repositories WHERE id = " + filled.repo.id() + " FOR NO KEY UPDATE");
        }
        node.stores()
                .sql(
                        "INSERT INTO jobs (kind, repository_id, arguments, state, run_at) VALUES ('housekeeping', ?, '{\"grace_seconds\": 0}', 'pending', now())",
                        filled.repo.id());
        await().until(() -> Objects.requireNonNullElse(
                                filled.directory
                                        .resolve("holdfast-aside/pack")
                                        .toFile()
                                        .list(),
                                new String[0])
                        .length
                > 0);
    }

    private static Path reftable(String name) {
        return repos.get(name).directory.resolve("reftable");
    }
}
