package dev.holdfast.feature.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What housekeeping prunes, and when. Days pass by moving the database's times back. */
class GraceIT {
    private static final long DAY = 86_400;

    private final Node node = Node.shared();
    private final Repo repo = Repo.withDefaultBranch(node, "main");

    @Test
    void withNoGraceOnlyWhatRefsAndPinsKeepStays() {
        String onBranch = repo.pushCommits("main", 2).get(1);
        String pinned = letGo("pinned");
        String waiting = letGo("waiting");
        String unpinned = letGo("unpinned");
        repo.pin("review", pinned).statusCode(200);
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("review", waiting).statusCode(202);

        repo.prune(0);

        assertThat(List.of(onBranch, pinned, waiting)).allMatch(repo::canFetch);
        assertThat(repo.canFetch(unpinned)).isFalse();
        repo.get("/commits/" + unpinned).statusCode(404);

        repo.patch(Map.of("keep_around_mode", "retry")).statusCode(200);
        repo.awaitPin(waiting, "kept");
        repo.release("review");
        repo.prune(0);
        assertThat(List.of(pinned, waiting)).noneMatch(repo::canFetch);
    }

    @Test
    void aRunWithNoGraceThatHasToWaitSparesWhatIsLetGoOfMeanwhile() {
        String before = letGo("before");
        long job;
        try (Faults.Fault away = Faults.movedAway(repo.directory())) {
            job = repo.post("/housekeeping", Map.of("grace_seconds", 0))
                    .statusCode(202)
                    .extract()
                    .jsonPath()
                    .getLong("id");
            await().until(() -> !node.stores()
                    .sql(
                            "UPDATE jobs SET run_at = now() + interval '1 day', reason = NULL WHERE id = ? AND state = 'pending' AND attempts > 0 RETURNING id",
                            job)
                    .isEmpty());
        }
        String meanwhile = letGo("meanwhile");

        node.stores().sql("UPDATE jobs SET run_at = now() WHERE id = ?", job);
        repo.awaitJob(job, "done");
        assertThat(repo.canFetch(before)).isFalse();
        assertThat(repo.canFetch(meanwhile)).isTrue();
    }

    @Test
    void theDefaultGraceIsFourteenDaysFromTheRefChangeWhateverTheFilesAge() throws IOException {
        String sha = repo.pushCommits("topic", 2).get(1);
        passDays(20);
        repo.deleteBranch("topic");
        passDays(13);
        ageFiles();

        housekeep();
        assertThat(repo.canFetch(sha)).isTrue();

        passDays(2);
        housekeep();
        assertThat(repo.canFetch(sha)).isFalse();
    }

    @Test
    void graceBeginsAgainWhenAPinLetsGo() {
        String sha = letGo("topic");
        repo.pin("review", sha).statusCode(200);
        passDays(20);
        repo.release("review");

        housekeep();

        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void whatNoRefEverHadIsCountedFromWhenItWasFirstSeen() throws IOException {
        Git git = Git.init(node.token());
        String sha = git.commit("refused");
        assertThat(git.attempt("push", repo.url(), "main:refs/keep-around/x").succeeded())
                .isFalse();
        await().until(this::housekeepingIsDue);
        ageFiles();

        repo.prune(1);
        assertThat(repo.canFetch(sha)).isTrue();
        repo.prune(DAY);
        assertThat(repo.canFetch(sha)).isTrue();

        await().untilAsserted(() -> {
            repo.prune(1);
            assertThat(repo.canFetch(sha)).isFalse();
        });
    }

    @Test
    void theLogIsTrimmedAndAGraceLongerThanItKeepsEverything() {
        String sha = letGo("topic");
        passDays(40);
        repo.pushCommits("main", 1);

        repo.prune(60 * DAY);
        assertThat(node.stores().sql("SELECT name FROM ref_log WHERE repository_id = ?", repo.id()))
                .containsExactly(Map.of("name", "refs/heads/main"));

        // The first run finds it unreachable, and the second finds that to be long ago.
        repo.prune(60 * DAY);
        Unchecked.run(() -> backdateFirstSeen(repo.directory().resolve("holdfast-unreachable"), true));
        repo.prune(60 * DAY);
        assertThat(repo.canFetch(sha)).isTrue();

        housekeep();
        assertThat(repo.canFetch(sha)).isFalse();
    }

    @Test
    void aDamagedTimeDoesNotCutAGracePeriodShort() throws IOException {
        Git git = Git.init(node.token());
        String refused = git.commit("refused");
        GitExchange.push(repo, "refs/heads/a..b", refused)
                .send(GitExchange.pack(git, refused, "--revs"))
                .answer();
        repo.prune(DAY);

        backdateFirstSeen(repo.directory().resolve("holdfast-unreachable"), false);
        repo.prune(DAY);
        assertThat(repo.canFetch(refused)).isTrue();

        backdateFirstSeen(repo.directory().resolve("holdfast-unreachable"), true);
        repo.prune(DAY);
        assertThat(repo.canFetch(refused)).isFalse();
    }

    @Test
    @Tag("slow")
    void housekeepingRunsByItselfAfterAWriteAndFinishedJobsAreTrimmed() {
        String sha = letGo("topic");
        assertThat(housekeepingIsDue()).isTrue();
        Repo other = Repo.create(node);
        other.prune(0);

        node.stores().sql("UPDATE jobs SET run_at = run_at - interval '2 days' WHERE repository_id = ?", other.id());
        passDays(15);
        node.stores().sql("UPDATE repositories SET housekeep_at = now() WHERE id = ?", repo.id());

        await().until(() -> !node.api()
                .list("/jobs?kind=housekeeping&state=done&repository_id={}", repo.id())
                .isEmpty());
        assertThat(repo.canFetch(sha)).isFalse();
        await().until(() ->
                node.api().list("/jobs?repository_id={}", other.id()).isEmpty());
    }

    private String letGo(String branch) {
        String sha = repo.pushCommits(branch, 2).get(1);
        repo.deleteBranch(branch);
        return sha;
    }

    private void housekeep() {
        repo.awaitJob(
                node.api()
                        .post(repo.path("/housekeeping"))
                        .statusCode(202)
                        .extract()
                        .jsonPath()
                        .getLong("id"),
                "done");
    }

    private boolean housekeepingIsDue() {
        return node.stores()
                .value(
                        Boolean.class,
                        "SELECT coalesce(housekeep_at <= now() + interval '1 day', false) FROM repositories WHERE id = ?",
                        repo.id());
    }

    private void passDays(int days) {
        node.stores().sql("UPDATE ref_log SET at = at - ? * interval '1 day' WHERE repository_id = ?", days, repo.id());
    }

    private void ageFiles() throws IOException {
        try (Stream<Path> files = Files.walk(repo.directory().resolve("objects"))) {
            files.forEach(file -> Unchecked.run(() -> Files.setLastModifiedTime(file, FileTime.fromMillis(0))));
        }
    }

    /** After 8 bytes of origin, each entry is an ID of 20 bytes and a time of 8. The file ends in its SHA-1. */
    private static void backdateFirstSeen(Path file, boolean withRightChecksum) throws IOException {
        ByteBuffer entries = ByteBuffer.wrap(Files.readAllBytes(file));
        int checksum = entries.limit() - 20;
        for (int time = 28; time < checksum; time += 28) {
            entries.putLong(time, entries.getLong(time) - Duration.ofDays(100).toMillis());
        }
        if (withRightChecksum) {
            entries.put(checksum, DigestUtils.sha1(Arrays.copyOf(entries.array(), checksum)));
        }
        Files.write(file, entries.array());
    }
}
