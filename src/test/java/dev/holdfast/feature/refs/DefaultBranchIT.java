package dev.holdfast.feature.refs;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A repository that has its default branch cannot lose it. */
class DefaultBranchIT {
    private static final String NO_REF = "0".repeat(40);

    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(Node.ADMIN_TOKEN);

    @Test
    void itIsDeletedOnlyOnceAnotherHasTakenItsPlace() {
        String sha = git.commit("first");
        git.run("push", repo.url(), "main", "main:topic", "main:trunk");

        assertThat(git.attempt("push", repo.url(), ":main", ":topic").err())
                .contains("refs/heads/main is the default branch", "default_branch", "[deleted]");
        problem(update("main", sha, NO_REF), 409, "invalid_state")
                .body("ref", equalTo("refs/heads/main"))
                .body("detail", containsString("PATCH"));
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main", "refs/heads/trunk");

        choose("trunk").statusCode(200);
        git.run("push", repo.url(), ":main");
        problem(update("trunk", sha, NO_REF), 409, "invalid_state");
        assertThat(Git.cloneOf(repo.url(), Node.ADMIN_TOKEN).run("branch", "--show-current"))
                .isEqualTo("trunk");
    }

    @Test
    void aBranchThatDoesNotExistIsChosenOnlyWhileThereIsNone() {
        git.commit("first");
        git.run("push", repo.url(), "main:refs/tags/v1");
        choose("develop").statusCode(200);
        git.run("push", repo.url(), "main:release/1");

        problem(repo.patch(Map.of("default_branch", "release", "keep_around_mode", "once")), 409, "invalid_state")
                .body("field", equalTo("default_branch"))
                .body("detail", containsString("such as refs/heads/release/1"));

        repo.get("").body("default_branch", equalTo("develop"), "keep_around_mode", equalTo(null));
        // A client may send back what it has read.
        choose("develop").statusCode(200);
    }

    @Test
    void ofChoosingABranchAndDeletingItAtOnceOneIsRefused() {
        String sha = repo.pushCommits("main", 1).get(0);

        for (int round = 0; round < 15; round++) {
            String branch = "topic" + round;
            update(branch, NO_REF, sha).statusCode(200);
            CompletableFuture<ValidatableResponse> deletion =
                    CompletableFuture.supplyAsync(() -> update(branch, sha, NO_REF), task -> new Thread(task).start());

            assertThat(List.of(choose(branch), deletion.join()))
                    .map(answer -> answer.extract().statusCode())
                    .containsExactlyInAnyOrder(200, 409);
        }
    }

    private ValidatableResponse choose(String branch) {
        return repo.patch(Map.of("default_branch", branch));
    }

    private ValidatableResponse update(String branch, String from, String to) {
        return repo.post(
                "/ref-transactions",
                Map.of("updates", List.of(Map.of("name", "refs/heads/" + branch, "old_sha", from, "new_sha", to))));
    }
}
