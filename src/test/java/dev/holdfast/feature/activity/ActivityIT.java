package dev.holdfast.feature.activity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a working node tells of itself. The console's tests ask the same of nodes with faults. */
class ActivityIT {
    private final Node node = Node.shared();
    private final Api api = node.api();

    @Test
    @Tag("slow")
    void samplesCountWritesAndWaitingPinsAndOldOnesGo() {
        Repo repo = Repo.create(node);
        String since = node.stores().value(String.class, "SELECT clock_timestamp()::text");
        node.stores().sql("INSERT INTO node_samples SELECT name, now() - interval '11 minutes', 5, 0, 0 FROM nodes");
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("review", repo.pushCommits("main", 2).toArray(String[]::new)).statusCode(202);

        String seen =
                "SELECT coalesce(sum(writes) >= 1 AND max(waiting_pins) >= 2, false) FROM node_samples WHERE at > ?::timestamptz";
        await().until(() -> node.stores().value(Boolean.class, seen, since));

        api.get("/activity")
                .body("node", contains(node.name()))
                .body("[0].samples.writes.sum()", greaterThan(0))
                .body("[0].samples.waiting_pins.max()", greaterThan(1))
                .body("[0].samples.last().with { it.free_bytes > 0 && it.free_bytes <= it.size_bytes }", equalTo(true));
        assertThat(node.stores().sql("SELECT at FROM node_samples WHERE at < now() - interval '11 minutes'"))
                .isEmpty();
        api.delete(repo.path("")).statusCode(204);
    }

    @Test
    void aLimitedTokenGetsTheChecksOfOnlyTheNodesThatHoldItsRepositories() {
        Repo repo = Repo.create(node);
        Map<String, ?> request = Map.of("name", "reader", "scope", "read", "repository_ids", List.of(repo.id()));
        Api limited = api.as(api.post("/tokens", request).extract().path("token"));

        limited.get("/health")
                .body("node", contains(node.name()))
                .body("[0].checks.name", contains("postgresql_writes", "redis", "disk_writes"));

        api.delete(repo.path("")).statusCode(204);
        limited.get("/health").statusCode(200).body("size()", equalTo(0));
    }
}
