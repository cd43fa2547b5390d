package dev.holdfast.damage.seeded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.ReplicaFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One repository's replicas: what the API says of them, and what their directories hold. */
final class ReplicaSet {
    private final RepositoryClient client;
    private final List<Node> nodes;
    private final Path path;
    private int factor;

    /** The nodes that had a replica when the API was last asked. */
    private List<Node> holders = List.of();

    ReplicaSet(RepositoryClient client, List<Node> nodes, Path path, int factor) {
        this.client = client;
        this.nodes = nodes;
        this.path = path;
        this.factor = factor;
    }

    Path directory(Node node) {
        return node.dataDir().resolve(path);
    }

    /** Each with its size, for the report of a failure. */
    String files(Node node) {
        Path replica = directory(node);
        try (Stream<Path> files = Files.walk(replica)) {
            return files.filter(Files::isRegularFile)
                    .sorted()
                    .map(file -> replica.relativize(file) + " " + file.toFile().length())
                    .toList()
                    .toString();
        } catch (IOException | UncheckedIOException e) {
            return e.toString();
        }
    }

    List<Node> holders() {
        return holders;
    }

    void setFactor(int newFactor) {
        client.call("PATCH", "", Map.of("replication_factor", newFactor));
        factor = newFactor;
    }

    JsonNode list() {
        JsonNode replicas = client.get("/replicas").json();
        List<String> names = replicas.findValuesAsText("node");
        holders = nodes.stream().filter(node -> names.contains(node.name())).toList();
        return replicas;
    }

    /** Empty if there are as many replicas as the factor, all sound and current. */
    List<String> unsound() {
        JsonNode replicas = list();
        boolean sound = replicas.size() == factor
                && replicas.findValuesAsText("state").stream().allMatch("sound"::equals)
                && !replicas.findValuesAsText("current").contains("false")
                && !replicas.findValuesAsText("assigned").contains("false");
        return sound ? List.of() : List.of("the factor is " + factor + " and the replicas are " + replicas);
    }

    void awaitSound() {
        Eventually.clear("sound and current replicas", this::unsound);
    }

    /** The repository has had housekeeping, so each replica has a bitmap and a commit graph, or gets them again. */
    List<String> flaws() {
        List<String> flaws = new ArrayList<>();
        for (Node node : holders) {
            flaws.addAll(FileFlaws.of(directory(node)));
            Stream.of(ReplicaFile.BITMAP, ReplicaFile.COMMIT_GRAPH)
                    .filter(kind -> kind.in(directory(node)).isEmpty())
                    .forEach(kind -> flaws.add(node.name() + " has no " + kind));
        }
        return flaws;
    }

    /** The nodes whose stamps do not show this generation yet. */
    List<String> behind(long generation) {
        return holders.stream()
                .filter(node -> OnDisk.generation(directory(node)) < generation)
                .map(Node::name)
                .toList();
    }

    List<String> wrongRefs(Map<String, String> expected) {
        List<String> wrong = new ArrayList<>();
        for (Node node : holders) {
            try {
                Map<String, String> refs = OnDisk.refs(directory(node));
                if (!refs.equals(expected)) {
                    wrong.add("the files on " + node.name() + " have the refs " + refs + ", and not " + expected);
                }
            } catch (RuntimeException unreadable) {
                wrong.add("the refs on " + node.name() + " cannot be read: " + unreadable);
            }
        }
        return wrong;
    }
}
