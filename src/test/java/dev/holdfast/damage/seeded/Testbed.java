package dev.holdfast.damage.seeded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;

/** The nodes that cases run on, a cluster or a single one, with a repository that is never damaged on each of them. */
final class Testbed {
    static final Map<String, String> SETTINGS = Map.of(
            "HOLDFAST_STOP_DELAY", "0s",
            "HOLDFAST_REMOVE_AFTER", "0s",
            "HOLDFAST_RETRY_FIRST_DELAY", "200ms",
            // Many cases share few processors, and slowness is not what they are about.
            "HOLDFAST_STORAGE_TIMEOUT", "20s");

    private static final int LOG_LINES = 5;

    final List<Node> nodes;

    /** Its files stand in for another repository's when one is swapped. */
    final KnownRepository stranger;

    private final Queue<Long> misplaced = new ConcurrentLinkedQueue<>();

    Testbed(List<Node> nodes, KnownHistory strangersHistory) {
        this.nodes = nodes;
        awaitHealthy();
        stranger = create(nodes.get(0), nodes.get(0), nodes.size(), strangersHistory);
        stranger.fill();
    }

    /** The cluster chooses where replicas go, so this creates repositories until one has a replica on {@code holder}. */
    KnownRepository create(Node holder, Node entrance, int factor, KnownHistory history) {
        while (true) {
            JsonNode created = call(
                    entrance,
                    "POST",
                    "/repositories",
                    Map.of(
                            "relative_path",
                            UUID.randomUUID().toString(),
                            "default_branch",
                            "main",
                            "replication_factor",
                            factor));
            long id = created.get("id").asLong();
            if (factor == nodes.size()
                    || call(entrance, "GET", "/repositories/" + id + "/replicas", null)
                            .findValuesAsText("node")
                            .contains(holder.name())) {
                Path path = Path.of("repositories", created.get("replica_path").asText());
                return new KnownRepository(new RepositoryClient(entrance, id), history, nodes, path, factor);
            }
            // While it exists it adds to its nodes' load, and so sends a later one to the holder.
            misplaced.add(id);
        }
    }

    void deleteMisplaced() {
        for (Long id = misplaced.poll(); id != null; id = misplaced.poll()) {
            call(nodes.get(0), "DELETE", "/repositories/" + id, null);
        }
    }

    /** Waits until each node takes every node for healthy, and will call it. */
    void awaitHealthy() {
        Eventually.clear("the nodes to see each other", () -> {
            List<String> doubts = new ArrayList<>();
            for (Node node : nodes) {
                JsonNode seen = call(node, "GET", "/nodes", null);
                if (seen.size() < nodes.size()
                        || seen.findValuesAsText("healthy").contains("false")
                        || seen.findValuesAsText("circuit").contains("open")) {
                    doubts.add(node.name() + " sees " + seen);
                }
            }
            return doubts;
        });
    }

    /** Each node's first lines about a repository. */
    List<String> logOf(long id) {
        Pattern about = Pattern.compile("[Rr]epository(_id=| )" + id + "\\b|@holdfast/../../" + id + "\\b");
        return nodes.stream()
                .flatMap(node -> node.log()
                        .lines()
                        .filter(about.asPredicate())
                        .limit(LOG_LINES)
                        .map(line -> node.name() + ": " + line))
                .toList();
    }

    private static JsonNode call(Node node, String method, String path, Object body) {
        try (Wire wire = new Wire(node)) {
            return RepositoryClient.successful(path, Unchecked.get(() -> wire.call(method, path, body)))
                    .json();
        }
    }
}
