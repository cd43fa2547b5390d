package dev.holdfast.platform.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Times at the ends of their range come back as times that can be sent again. */
class TimeRangeIT {
    private static final String LAST = "9999-12-31T23:59:59.999999Z";

    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);

    @ParameterizedTest
    @CsvSource({"9999-12-31T23:59:59.9999999Z, " + LAST, "0001-01-01T00:00:00Z, 0001-01-01T00:00:00Z"})
    void aTokenAndANoteKeepThem(String sent, String stored) {
        String on = UUID.randomUUID().toString();

        api.post("/tokens", Map.of("name", "edge", "scope", "read", "expires_at", sent))
                .statusCode(201)
                .body("expires_at", equalTo(stored));
        api.post(
                        "/notes/import",
                        Map.of(
                                "noteable",
                                Map.of("type", "issue", "id", on),
                                "project_id",
                                1,
                                "author",
                                "ada",
                                "body",
                                "Hi",
                                "created_at",
                                sent,
                                "resolved_at",
                                sent))
                .body("imported", equalTo(1));

        assertThat(api.list("/notes?noteable_type=issue&noteable_id=" + on).get(0))
                .containsEntry("created_at", stored)
                .containsEntry("resolved_at", stored);
    }

    @Test
    void pinsThatExpireAtTheEndOfTimeAreBackedUpAlsoIfTheyWereRoundedPastIt() {
        String sha = repo.pushCommits("main", 1).get(0);
        for (String owner : List.of("new", "rounded")) {
            api.post(
                            "/keep-around",
                            Map.of(
                                    "repositories",
                                    List.of(Map.of("id", repo.id())),
                                    "shas",
                                    List.of(sha),
                                    "owner",
                                    owner,
                                    "expires_at",
                                    "9999-12-31T23:59:59.9999999Z"))
                    .statusCode(200);
        }
        node.stores()
                .sql(
                        "UPDATE pin_owners SET expires_at = '10000-01-01 00:00Z' WHERE repository_id = ? AND owner = 'rounded'",
                        repo.id());

        for (Repo each : List.of(repo, Backups.restore(node, Backups.take(repo)))) {
            each.get("/pins/" + sha).body("owners.expires_at", contains(LAST, LAST));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "253402300799 +1400, 9999-12-31T23:59:59Z",
        "9999999999999999 +0000, " + LAST,
        "9000000000000000000 +0000, 1970-01-01T00:00:00Z"
    })
    void aCommitOfAnyDateIsRead(String date, String shown) {
        Git git = Git.init(node.token());
        String commit = "tree %s\nauthor A <a@example.invalid> %s\ncommitter C <c@example.invalid> 1 +0000\n\nFar off\n"
                .formatted(git.run("mktree"), date);
        String sha = git.pipe(commit.getBytes(UTF_8), "hash-object", "-t", "commit", "-w", "--stdin", "--literally");
        git.run("push", "--quiet", repo.url(), sha + ":refs/heads/main");

        repo.get("/commits/" + sha).statusCode(200).body("author.date", equalTo(shown));
    }
}
