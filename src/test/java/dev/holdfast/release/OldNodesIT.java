package dev.holdfast.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** Nodes of format version 1 and today's never work on one database, in whichever order they come. */
@Tag("slow")
@DisabledIfSystemProperty(named = "holdfast.binary", matches = ".+", disabledReason = "Releases are built for the JVM")
class OldNodesIT {
    private static final String SCHEMA = "SELECT version FROM flyway_schema_history ORDER BY installed_rank";

    @Test
    void aNewNodeWaitsForTheOldOnesToStopAndNoOldOneComesBack() throws IOException, InterruptedException {
        try (Cluster cluster = Cluster.start(0, node -> node.env("HOLDFAST_STOP_DELAY", "0s"))) {
            Node old = cluster.add().jar(Release.FORMAT_1.jar()).start();
            Repo repo = Repo.create(old);
            List<Map<String, Object>> schema = cluster.stores().sql(SCHEMA);

            Node upgraded = cluster.add().launch();

            assertThat(upgraded.awaitExit()).isEqualTo(2);
            assertThat(upgraded.log())
                    .contains(
                            "nodes of Holdfast 0.1.0, such as a", "Stop all of them, then start this version on each");
            assertThat(cluster.stores().sql(SCHEMA)).isEqualTo(schema);
            assertThat(cluster.stores().sql("SELECT name FROM nodes")).containsExactly(Map.of("name", "a"));
            repo.pushCommits("main", 1);

            old.allowInLog("cached plan must not change result type").freeze();
            upgraded.start();
            old.resume();

            assertThat(old.awaitExit()).isEqualTo(1);
            assertThat(old.log()).contains("The database no longer lists this process");
            assertThat(old.launch().awaitExit()).isEqualTo(1);
            assertThat(old.log()).contains("applied migration not resolved locally");
        }
    }
}
