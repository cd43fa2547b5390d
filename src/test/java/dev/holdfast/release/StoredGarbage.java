package dev.holdfast.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.time.Duration;

/**
 * A repository after housekeeping, with two unreachable commits in their grace period.
 *
 * @param letGo was on a branch, so the ref log knows since when it has been unreachable
 * @param refused came with a refused push, so only the replica's {@code holdfast-unreachable} file knows
 */
record StoredGarbage(Repo repo, String letGo, String refused) {
    static final long GRACE_SECONDS = Duration.ofDays(1).toSeconds();

    static StoredGarbage on(Node node) {
        Repo repo = Repo.create(node);
        repo.pushCommits("main", 3);
        String letGo = repo.pushCommits("topic", 1).get(0);
        repo.deleteBranch("topic");
        Git git = Git.init(node.token());
        String refused = git.commit("refused");
        assertThat(git.attempt("push", repo.url(), "main:refs/keep-around/x").succeeded())
                .isFalse();
        repo.prune(GRACE_SECONDS);
        assertThat(repo.directory().resolve("holdfast-unreachable")).isNotEmptyFile();
        return new StoredGarbage(repo, letGo, refused);
    }
}
