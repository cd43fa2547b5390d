package dev.holdfast.feature.deletion;

import static dev.holdfast.feature.deletion.Deletions.adopt;
import static dev.holdfast.feature.deletion.Deletions.awaitBlocked;
import static dev.holdfast.feature.deletion.Deletions.copyBeside;
import static dev.holdfast.feature.deletion.Deletions.delete;
import static dev.holdfast.feature.deletion.Deletions.field;
import static dev.holdfast.feature.deletion.Deletions.limitedAdmin;
import static dev.holdfast.feature.deletion.Deletions.mode;
import static dev.holdfast.feature.deletion.Deletions.note;
import static dev.holdfast.feature.deletion.Deletions.offer;
import static dev.holdfast.feature.deletion.Deletions.passTheDay;
import static dev.holdfast.feature.deletion.Deletions.pinFromFork;
import static dev.holdfast.feature.deletion.Deletions.purge;
import static dev.holdfast.feature.deletion.Deletions.putRule;
import static dev.holdfast.feature.deletion.Deletions.undelete;
import static dev.holdfast.feature.deletion.Deletions.undoableFor;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.not;

import dev.holdfast.disk.Stamp;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Undoing a delete, on one node. */
class UndeleteIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);

    @Test
    void everythingComesBack() {
        String sha = repo.pushCommits("main", 2).get(0);
        repo.pin("review", sha).statusCode(200);
        putRule(repo);
        Api limited = limitedAdmin(repo);
        node.stores().sql("UPDATE repositories SET quota_bytes = 9999999, forked_from = 1 WHERE id = ?", repo.id());
        List<String> before = contents();
        String etag = repo.get("").extract().header("ETag");
        long fence = fence();
        delete(repo);

        limited.post(repo.path("/undelete"))
                .statusCode(200)
                .header("ETag", not(etag))
                .body("id", equalTo((int) repo.id()))
                .body("quota_bytes", equalTo(9999999))
                .body("forked_from", equalTo(1));

        assertThat(contents()).isEqualTo(before);
        assertThat(fence()).isGreaterThan(fence);
        assertThat(api.list("/events?repository_id={}", repo.id()))
                .last()
                .hasFieldOrPropertyWithValue("type", "repository_undeleted");
        assertThat(api.list("/jobs?kind=removal&state=pending&repository_id={}", repo.id()))
                .isEmpty();
        assertThat(repo.canFetch(sha)).isTrue();
        repo.pushCommits("topic", 1);
        problem(undelete(repo), 409, "invalid_state").body("detail", containsString("is not deleted"));
    }

    @Test
    void aTakenNameNeedsAnotherWhichOnlyAnUnlimitedAdminMayChoose() {
        String name = field(repo, "relative_path");
        Api limited = limitedAdmin(repo);
        Map<String, String> renamed = Map.of("relative_path", name + ".old");
        String asForARename = limited.patch(repo.path(""), renamed).extract().asString();
        delete(repo);
        Repo namesake = Repo.create(node, Map.of("relative_path", name));

        problem(undelete(repo), 409, "already_exists");
        problem(limited.post(repo.path("/undelete")), 409, "already_exists");
        limited.post(repo.path("/undelete"), renamed).statusCode(403).body(equalTo(asForARename));
        problem(limitedAdmin(namesake).post(repo.path("/undelete")), 404, "repository_not_found");
        invalid(repo.post("/undelete", Map.of("relative_path", "a//b")), "relative_path");

        repo.post("/undelete", renamed).statusCode(200).body("relative_path", equalTo(name + ".old"));
        assertThat(field(namesake, "relative_path")).isEqualTo(name);
    }

    @Test
    void itWorksInTheLastMinuteAndNotAfterwards() {
        delete(repo);
        undoableFor(repo, "50 seconds");
        undelete(repo).statusCode(200);

        delete(repo);
        undoableFor(repo, "0");

        problem(undelete(repo), 404, "repository_not_found").body("detail", containsString("HOLDFAST_REMOVE_AFTER"));
    }

    @Test
    @Tag("slow")
    void aRemovalThatFallsDueDuringAnUndeleteWaitsForItAndRemovesNothing() throws SQLException {
        String sha = repo.pushCommits("main", 1).get(0);
        Path directory = repo.directory();
        delete(repo);
        CompletableFuture<Integer> status;
        try (Connection connection = node.stores().connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("SELECT FROM deleted_replicas WHERE repository_id = " + repo.id() + " FOR UPDATE");
            status =
                    CompletableFuture.supplyAsync(() -> undelete(repo).extract().statusCode());
            awaitBlocked(node, "%undelete_repository%");

            passTheDay(repo);

            awaitBlocked(node, "%irrevocable = true%");
        }
        assertThat(status.join()).isEqualTo(200);
        await().until(() -> api.list("/jobs?kind=removal&state=running&repository_id={}", repo.id())
                .isEmpty());
        assertThat(directory).isNotEmptyDirectory();
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    @Tag("slow")
    void pendingPinsAreWrittenAndThoseOfDeletedNotesAreReleased() {
        List<String> shas = repo.pushCommits("main", 4);
        note(repo, shas.get(0));
        long deletedNote = note(repo, shas.get(1));
        long deletedByOlderVersion = note(repo, shas.get(2));
        mode(repo, "paused");
        repo.pin("review", shas.get(3)).statusCode(202);
        delete(repo);
        api.delete("/notes/" + deletedNote).statusCode(204);
        node.stores().sql("DELETE FROM notes WHERE id = ?", deletedByOlderVersion);

        undelete(repo).statusCode(200);
        mode(repo, "retry");

        await().untilAsserted(() -> assertThat(api.list(repo.path("/refs?prefix=refs/keep-around/")))
                .extracting(ref -> ref.get("sha"))
                .containsExactlyInAnyOrder(shas.get(0), shas.get(3)));
    }

    @Test
    @Tag("slow")
    void aPendingPinOutlastsTheDeleteEvenIfItsForkIsPrunedAndPurgedMeanwhile() throws IOException {
        Repo fork = Repo.create(node);
        String sha = fork.pushCommits("topic", 1).get(0);
        pinFromFork(repo, fork, sha);
        Path directory = repo.directory();
        delete(repo);
        // As after a crash, the replica would have to converge before it is used.
        Stamp last = Stamp.read(directory).orElseThrow();
        new Stamp(last.id(), last.origin(), last.version(), Stamp.Refs.UNCHECKED, 0, false).write(directory);
        fork.deleteBranch("topic");
        fork.prune(0);
        fork.awaitJob(purge(fork), "done");

        undelete(repo).statusCode(200);
        mode(repo, "retry");

        repo.awaitPin(sha, "kept");
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    @Tag("slow")
    void aForkThatSkippedItHandsOverAfterAllAndCanComeBackThoughItsStampWasDamaged() throws IOException {
        Repo fork = Repo.create(node);
        String sha = fork.pushCommits("topic", 1).get(0);
        Path stamp = fork.directory().resolve(Stamp.FILE);
        pinFromFork(repo, fork, sha);
        delete(repo);
        // The fork's handover passes the deleted repository by, as that of an older version does.
        undoableFor(repo, "0");
        delete(fork);
        undoableFor(repo, "1 day");
        Files.delete(stamp);

        undelete(repo).statusCode(200);

        await().untilAsserted(() -> assertThat(stamp).exists());
        mode(repo, "retry");
        repo.awaitPin(sha, "kept");
        undelete(fork).statusCode(200);
        fork.pushCommits("more", 1);
        fork.get("/replicas").body("[0].state", equalTo("sound"));
    }

    @Test
    @Tag("slow")
    void aSuccessorThatWasAdoptedAtItsPathIsNeverTouched() throws IOException {
        String sha = repo.pushCommits("main", 1).get(0);
        String path = field(repo, "replica_path");
        Path directory = repo.directory();
        Path damaged = copyBeside(directory, "1");
        delete(repo);
        Runnable refused = () -> problem(offer(node, path), 409, "invalid_state");
        refused.run();
        Faults.during(Faults.movedAway(directory), refused);
        Faults.during(Faults.movedAway(directory.resolve(Stamp.FILE)), refused);
        problem(offer(node, path + ".damaged-1"), 409, "invalid_state");
        undelete(repo).statusCode(200);
        delete(repo);
        undoableFor(repo, "0");
        Files.delete(directory.resolve(Stamp.FILE));

        Repo successor = adopt(node, path);

        undoableFor(repo, "1 day");
        problem(undelete(repo), 404, "repository_not_found").body("detail", containsString("adopted"));
        repo.awaitJob(purge(repo), "done");
        assertThat(damaged).doesNotExist();
        assertThat(successor.canFetch(sha)).isTrue();

        delete(successor);
        undoableFor(successor, "0");
        Repo next = adopt(node, path);
        undoableFor(successor, "1 day");
        delete(next);
        problem(undelete(successor), 404, "repository_not_found");
        successor.awaitJob(purge(successor), "done");
        undelete(next).statusCode(200);
        assertThat(next.canFetch(sha)).isTrue();
    }

    private List<String> contents() {
        return Stream.of("/refs", "/ref-changes", "/pins", "/rules")
                .map(below -> repo.get(below).statusCode(200).extract().asString())
                .toList();
    }

    private long fence() {
        return node.stores().value(Long.class, "SELECT fence FROM repositories WHERE id = ?", repo.id());
    }
}
