package dev.holdfast.feature.history.retainers;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsInAnyOrder;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RetainedByIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(node.token());

    @Test
    void itFindsRefsPinsAndLogEntriesThroughDescendantsMergesAndTags() {
        String root = git.commit("root");
        String secret = git.commit("secret");
        String child = commit(secret);
        String beside = commit(root);
        String merge = commit(beside, child);
        git.run("tag", "--annotate", "--message=inner", "inner", child);
        git.run("tag", "--annotate", "--message=outer", "outer", "inner");
        git.run(
                "push",
                "--quiet",
                repo.url(),
                "outer",
                merge + ":refs/heads/merged",
                beside + ":refs/heads/beside",
                child + ":refs/heads/deleted",
                git.run("rev-parse", "HEAD^{tree}") + ":refs/tags/tree");
        repo.deleteBranch("deleted");
        repo.pin("review/1", child, beside).statusCode(200);
        repo.pin("review/2", child).statusCode(200);

        retainers(repo, secret)
                .body("refs.name", contains("refs/heads/merged", "refs/tags/outer"))
                .body("pins.sha", contains(child))
                .body("pins[0].owners.owner", contains("review/1", "review/2"))
                .body("log_entries.name", contains("refs/heads/deleted"))
                .body("truncated", equalTo(false));
        retainers(repo, merge).body("refs.name", contains("refs/heads/merged")).body("pins", empty());

        node.stores().sql("UPDATE ref_log SET at = at - interval '15 days' WHERE repository_id = ?", repo.id());
        retainers(repo, secret).body("log_entries", empty());
        problem(repo.get("/commits/" + "1".repeat(40) + "/retained-by"), 404, "not_found");
    }

    @Test
    void unwrittenPinsShowAndAnotherRepositorysOnlyToWhoSeesIt() {
        List<String> shas = repo.pushCommits("topic", 3);
        repo.pin("released", shas.get(0)).statusCode(200);
        Repo upstream = Repo.create(node);
        Stream.of(repo, upstream)
                .forEach(
                        each -> each.patch(Map.of("keep_around_mode", "paused")).statusCode(200));
        node.api().delete(repo.path("/pins?owner=released"));
        repo.pin("waiting", shas.get(1), "1".repeat(40)).statusCode(202);
        node.api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", upstream.id())),
                                "shas",
                                List.of(shas.get(2)),
                                "owner",
                                "merge_request/1",
                                "from_repository_id",
                                repo.id()))
                .statusCode(202);
        String limited = node.api()
                .post("/tokens", Map.of("name", "fork", "scope", "read", "repository_ids", List.of(repo.id())))
                .extract()
                .path("token");

        retainers(repo, shas.get(0))
                .body("pins.state", contains("pending", "pending", "released"))
                .body("pins.repository_id", contains((int) repo.id(), (int) upstream.id(), (int) repo.id()))
                .body("pins.owners.owner.flatten()", contains("waiting", "merge_request/1"));
        node.api()
                .as(limited)
                .get(repo.path("/commits/" + shas.get(0) + "/retained-by"))
                .body("pins.sha", contains(shas.get(1), shas.get(0)));
        Stream.of(repo, upstream)
                .forEach(each -> node.api().delete(each.path("")).statusCode(204));
    }

    @Test
    @Tag("slow")
    void aLongHistoryWithAPinOnEveryCommitIsWalkedAndItsListsAreCut() {
        List<String> shas = repo.pushCommits("main", 5000);
        repo.pin("all", shas.toArray(String[]::new)).statusCode(200);

        retainers(repo, shas.get(0)).body("pins", hasSize(1000)).body("truncated", equalTo(true));
        retainers(repo, shas.get(4998))
                .body("pins.sha", containsInAnyOrder(shas.get(4998), shas.get(4999)))
                .body("truncated", equalTo(false));
        invalid(repo.get("/commits/" + shas.get(0) + "/retained-by?limit=10001"), "limit");
    }

    private String commit(String... parents) {
        Stream<String> command =
                Stream.of("commit-tree", "-m", UUID.randomUUID().toString(), "HEAD^{tree}");
        return git.run(Stream.concat(command, Stream.of(parents).flatMap(parent -> Stream.of("-p", parent)))
                .toArray(String[]::new));
    }

    private static ValidatableResponse retainers(Repo repo, String sha) {
        return repo.get("/commits/" + sha + "/retained-by").statusCode(200);
    }
}
