package dev.holdfast.feature.cluster;

import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Draining and forgetting a node that has copies of deleted repositories. */
@Tag("slow")
class DeletedCopiesIT {
    @Test
    void aNodeIsNotForgottenWhileAnUndeleteNeedsItsCopy() {
        try (Cluster cluster = Cluster.start(2, node -> node.env("HOLDFAST_STOP_DELAY", "0s"))) {
            Node a = cluster.node("a");
            Node b = cluster.node("b");
            Watch.wholeness(cluster.nodes());
            Repo purged = Watch.createOn(b).via(a);
            Repo expired = Watch.createOn(b).via(a);
            Repo onBoth = Watch.create(a, 2);
            List.of(purged, expired, onBoth).forEach(repo -> {
                repo.pushCommits("main", 1);
                a.api().delete(repo.path("")).statusCode(204);
            });

            a.api()
                    .patch("/nodes/b", Map.of("draining", true))
                    .body("replicas", equalTo(0))
                    .body("deleted_replicas", equalTo(3))
                    .body("last_deleted_replicas", equalTo(2));
            b.stop();
            Watch.health(a, b, false);
            Api.problem(a.api().delete("/nodes/b"), 409, "invalid_state")
                    .body("detail", containsString("repository " + purged.id() + ", which is deleted"))
                    .body("repository_ids", contains((int) purged.id(), (int) expired.id()));

            cluster.stores().sql("UPDATE deleted_repositories SET remove_at = now() WHERE id = ?", expired.id());
            a.api().delete("/nodes/b").statusCode(409).body("repository_ids", contains((int) purged.id()));
            long purge = Watch.job(a.api().delete(purged.path("?purge=true")));
            a.api().get("/nodes").body("find { it.name == 'b' }.last_deleted_replicas", equalTo(0));
            a.api().delete("/nodes/b").statusCode(204);

            purged.awaitJob(purge, "done");
            a.api().post(onBoth.path("/undelete"), Map.of()).statusCode(200);
            onBoth.pushCommits("afterwards", 1);
        }
    }
}
