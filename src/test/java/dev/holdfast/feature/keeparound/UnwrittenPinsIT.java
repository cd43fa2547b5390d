package dev.holdfast.feature.keeparound;

import static dev.holdfast.feature.keeparound.Calls.NO_SUCH_COMMIT;
import static dev.holdfast.feature.keeparound.Calls.commit;
import static dev.holdfast.feature.keeparound.Calls.job;
import static dev.holdfast.feature.keeparound.Calls.lands;
import static dev.holdfast.feature.keeparound.Calls.makeDue;
import static dev.holdfast.feature.keeparound.Calls.mode;
import static dev.holdfast.feature.keeparound.Calls.outcomes;
import static dev.holdfast.feature.keeparound.Calls.pending;
import static dev.holdfast.feature.keeparound.Calls.pin;
import static dev.holdfast.feature.keeparound.Calls.unwritten;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static dev.holdfast.harness.Faults.during;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Kept, for pins that have no ref yet: those that wait, are paused, are dead or need a fork. */
@Tag("slow")
class UnwrittenPinsIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);
    private final List<String> shas = repo.pushCommits("main", 2);
    private final String sha = shas.get(0);

    @Test
    void aPinMadeWhileStorageFailedSurvivesAForcePushAndPruning() {
        mode(repo, "once");
        long job = deadJob(repo, sha);
        Git git = Git.init(node.token());
        git.commit("rewritten");
        git.run("push", "--quiet", "--force", repo.url(), "main");

        repo.prune(0);

        repo.get("/pins/" + sha).body("state", equalTo("dead"));
        assertThat(repo.canFetch(shas.get(1))).isFalse();
        api.post("/jobs/" + job + "/retry").statusCode(200).body("attempts", equalTo(0));
        lands(repo, sha, job);
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void aPausedPinProtectsItsCommitAndFollowsARename() {
        mode(repo, "paused");
        long job = pending(repo.pin("a", sha), "paused");
        repo.deleteBranch("main");
        repo.patch(Map.of("relative_path", "renamed/" + UUID.randomUUID())).statusCode(200);

        repo.prune(0);

        repo.get("/pins/" + sha).body("state", equalTo("pending"));
        assertThat(repo.canFetch(shas.get(1))).isFalse();
        mode(repo, null);
        lands(repo, sha, job);
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void aPinThatWaitsForTheLeaseProtectsItsCommit() {
        repo.deleteBranch("main");
        during(Faults.leaseTaken(repo), () -> {
            pending(repo.pin("a", sha), "lease_held");
            repo.prune(0);
        });

        repo.awaitPin(sha, "kept");
        assertThat(repo.canFetch(sha)).isTrue();
        assertThat(repo.canFetch(shas.get(1))).isFalse();
    }

    @Test
    void aRetryDoesNotBringBackAReleasedPin() {
        during(Faults.leaseTaken(repo), () -> {
            pending(repo.pin("released", sha), "lease_held");
            pending(repo.pin("staying", shas.get(1)), "lease_held");
            repo.release("released");
        });

        repo.awaitPin(shas.get(1), "kept");
        repo.get("/pins").body("sha", contains(shas.get(1)));
        outcomes(repo.pin("new", sha), "written");
    }

    @Test
    void aDeferredReleaseDoesNotTakeAPinThatWasMadeAgain() {
        outcomes(repo.pin("a", sha, shas.get(1)), "written", "written");
        repo.deleteBranch("main");
        during(Faults.leaseTaken(repo), () -> {
            repo.release("a");
            outcomes(repo.pin("b", sha), "already_kept");
        });
        await().untilAsserted(() ->
                api.get("/jobs?kind=keep_around&repository_id=" + repo.id()).body("state", contains("done")));

        repo.prune(0);

        assertThat(repo.canFetch(sha)).isTrue();
        assertThat(repo.canFetch(shas.get(1))).isFalse();
    }

    @Test
    void aMissingPinRetainsItsCommitShouldItArrive() {
        Git git = Git.init(node.token());
        String late = git.commit("late");
        during(Faults.leaseTaken(repo), () -> pending(repo.pin("a", late), "lease_held"));
        repo.awaitPin(late, "missing");
        git.run("push", "--quiet", repo.url(), "main:late");
        repo.deleteBranch("late");

        repo.prune(0);

        outcomes(repo.pin("a", late), "written");
    }

    @Test
    void aJobDiesAfterTwentyRetriesAndRunsAgainWhenItsStorageIsBack() {
        String before = api.get("/events?repository_id=0").extract().header("Holdfast-Next-After");
        long job;
        try (Faults.Fault gone = Faults.movedAway(repo.directory())) {
            job = pending(repo.pin("a", sha), "unavailable");
            makeDue(node, job, 20);
            repo.awaitJob(job, "dead");
            api.get("/jobs/" + job)
                    .body("kind", equalTo("keep_around"))
                    .body("attempts", equalTo(21))
                    .body("reason", equalTo("unavailable"))
                    .body("last_error", containsString("its directory is gone"));
            await().untilAsserted(() -> assertThat(api.list("/events?after=" + before + "&repository_id=" + repo.id()))
                    .filteredOn(event -> event.get("type").equals("job_dead"))
                    .extracting("job_id", "kind", "reason")
                    .containsExactly(tuple((int) job, "keep_around", "unavailable")));
            await().until(() -> node.metric("holdfast_jobs", "kind=keep_around", "state=dead") > 0);
        }
        repo.get("/commits/" + sha).statusCode(200);
        lands(repo, sha, job);
    }

    @Test
    void deadJobsAreListedAndRetriedByFilter() {
        Repo other = Repo.create(node);
        String theirs = commit(other);
        mode(repo, "once");
        mode(other, "once");
        long job = deadJob(repo, sha);
        long otherJob = deadJob(other, theirs);
        String filter = "?state=dead&kind=keep_around&reason=unavailable&repository_id=" + repo.id();
        api.get("/jobs" + filter).body("id", contains((int) job));

        api.post("/jobs/retry?reason=corrupt&repository_id=" + repo.id()).body("retried", equalTo(0));
        api.post("/jobs/retry", Map.of("repository_id", 999_999_999)).body("retried", equalTo(0));
        api.post("/jobs/retry?repository_id=" + repo.id(), Map.of("reason", "corrupt"))
                .body("retried", equalTo(0));
        invalid(api.post("/jobs/retry" + filter, Map.of("repository_id", other.id())), "repository_id");
        invalid(api.post("/jobs/retry", Map.of("repository", repo.id())), "repository");
        invalid(api.post("/jobs/" + otherJob + "/retry", Map.of("dry_run", true)), "dry_run");
        invalid(api.post(repo.path("/verify"), Map.of("dry_run", true)), "dry_run");
        api.post("/jobs/retry" + filter).body("retried", equalTo(1));

        lands(repo, sha, job);
        problem(api.post("/jobs/" + job + "/retry"), 409, "invalid_state");
        problem(api.post("/jobs/999999999/retry"), 404, "not_found");
        invalid(api.get("/jobs?state=asleep"), "state");
        invalid(api.post("/jobs/retry?reason=fate"), "reason");
        assertThat(job(node, otherJob).getString("state")).isEqualTo("dead");
        other.release("a");
        assertThat(job(node, otherJob).getString("state")).isEqualTo("done");
    }

    @Test
    void aDeletedRepositorysJobLeavesItsNamesakeAlone() {
        mode(repo, "paused");
        long job = pending(repo.pin("a", sha), "paused");
        String path = repo.get("").extract().path("relative_path");

        api.delete(repo.path("")).statusCode(204);
        Repo namesake = Repo.create(node, Map.of("relative_path", path));

        repo.awaitJob(job, "done");
        namesake.get("/pins").body("$", empty());
        outcomes(repo.pin("a", sha), "repository_missing");
    }

    @Test
    void aCommitIsCopiedFromAForkWithItsHistory() {
        Repo target = Repo.create(node);
        outcomes(target.pin("a", shas.get(1)), "commit_missing");

        outcomes(
                pin(target, sha, Map.of("shas", List.of(shas.get(1), NO_SUCH_COMMIT), "from_repository_id", repo.id())),
                "written",
                "commit_missing");

        api.delete(repo.path("")).statusCode(204);
        target.prune(0);
        assertThat(target.canFetch(shas.get(1))).isTrue();
        target.get("/commits/" + sha).statusCode(200);
    }

    @Test
    void aForkThatCannotBeReadIsNotTakenToLackTheCommit() {
        Repo target = Repo.create(node);
        during(
                Faults.movedAway(repo.directory()),
                () -> pending(pin(target, sha, Map.of("from_repository_id", repo.id())), "unavailable"));

        target.awaitPin(sha, "kept");
    }

    @Test
    void everyForkThatAPendingPinNamesRetainsItsCommit() {
        Repo target = Repo.create(node);
        mode(target, "paused");
        for (Repo fork : List.of(Repo.create(node), repo, Repo.create(node))) {
            pending(pin(target, sha, Map.of("from_repository_id", fork.id())), "paused");
            pending(pin(target, NO_SUCH_COMMIT, Map.of("from_repository_id", fork.id())), "paused");
        }
        repo.deleteBranch("main");
        repo.prune(0);

        mode(target, "retry");

        target.awaitPin(sha, "kept");
        target.awaitPin(NO_SUCH_COMMIT, "missing");
        assertThat(target.canFetch(sha)).isTrue();
        repo.prune(0);
        assertThat(repo.canFetch(sha)).isFalse();
    }

    private static long deadJob(Repo once, String sha) {
        try (Faults.Fault gone = Faults.movedAway(once.directory())) {
            return unwritten(once.pin("a", sha), "failed", "unavailable");
        }
    }
}
