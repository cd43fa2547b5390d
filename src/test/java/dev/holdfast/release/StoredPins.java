package dev.holdfast.release;

import static org.hamcrest.Matchers.contains;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A pin in each state but plain {@code kept}, which {@link StoredHistory} has. No branch holds any of their commits.
 *
 * @param pending waits in a paused repository
 * @param fromFork waits in that repository too, and only {@code fork} has its commit
 * @param outage has the replicas of {@code dead} away. It is left in force, as its end would revive the job
 * @param unpushed has the commit of {@code missing} at {@code main}
 */
record StoredPins(
        Held pending,
        Held fromFork,
        Repo fork,
        Held dead,
        List<Faults.Fault> outage,
        Held missing,
        Git unpushed,
        Held expiring) {
    private static final Instant FAR_AHEAD = Instant.parse("2999-01-02T03:04:05.678Z");

    /** A commit that is pinned in a repository. */
    record Held(Repo repo, String sha) {
        void awaitState(String state) {
            repo.awaitPin(sha, state);
        }

        ValidatableResponse pin(Map<String, ?> fields) {
            Map<String, Object> body = new HashMap<>(fields);
            body.put("repositories", List.of(Map.of("id", repo.id())));
            body.put("shas", List.of(sha));
            return repo.node().api().post("/keep-around", body);
        }
    }

    static StoredPins on(List<Node> nodes) {
        Node node = nodes.get(0);
        Held pending = onNoBranch(node);
        mode(pending.repo(), "paused");
        pending.pin(Map.of()).statusCode(202);

        Held inFork = onNoBranch(node);
        Held fromFork = new Held(pending.repo(), inFork.sha());
        fromFork.pin(Map.of("from_repository_id", inFork.repo().id())).statusCode(202);

        Git unpushed = Git.init(node.token());
        Held missing = new Held(Repo.create(node), unpushed.commit("not pushed yet"));
        mode(missing.repo(), "paused");
        missing.pin(Map.of()).statusCode(202);
        mode(missing.repo(), "retry");
        missing.awaitState("missing");

        Held dead = onNoBranch(node);
        mode(dead.repo(), "once");
        List<Faults.Fault> outage = moveEveryReplicaAway(dead.repo(), nodes);
        dead.pin(Map.of()).body("results.outcome", contains("failed"));

        return new StoredPins(
                pending, fromFork, inFork.repo(), dead, outage, missing, unpushed, expiringAt(node, FAR_AHEAD));
    }

    static Held expiringAt(Node node, Instant time) {
        Held held = onNoBranch(node);
        held.pin(Map.of("expires_at", time.toString())).body("results.outcome", contains("written"));
        return held;
    }

    static void mode(Repo repo, String mode) {
        repo.patch(Map.of("keep_around_mode", mode)).statusCode(200);
    }

    private static List<Faults.Fault> moveEveryReplicaAway(Repo repo, List<Node> nodes) {
        ReplicaChecks.awaitCurrent(repo, nodes.size());
        return nodes.stream()
                .map(node -> Faults.movedAway(repo.via(node).directory()))
                .toList();
    }

    private static Held onNoBranch(Node node) {
        Repo repo = Repo.create(node);
        repo.pushCommits("main", 1);
        String sha = repo.pushCommits("topic", 2).get(1);
        repo.deleteBranch("topic");
        return new Held(repo, sha);
    }
}
