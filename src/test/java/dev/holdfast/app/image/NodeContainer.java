package dev.holdfast.app.image;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A node in a container. Buildah mounts the image, and runc starts the image's entry point as process 1, with the image's user and
 * environment, no capabilities and no way to gain any. The container shares the machine's network, so the node listens on free ports of
 * loopback. The {@link Node}'s process is runc, which passes on signals, output and the exit status.
 */
final class NodeContainer implements AutoCloseable {
    /** The system properties in which {@code bin/test-images} names the images that it has built. */
    static final String NATIVE_IMAGE = "holdfast.image.native";

    static final String JVM_IMAGE = "holdfast.image.jvm";

    private static final ObjectMapper JSON = new ObjectMapper();

    private final String id = "holdfast-test-" + UUID.randomUUID();
    private final Path bundle = Leftovers.directory("container");
    private final Path volume = bundle.resolve("volume");
    private final Node node = Node.standalone();
    private final Map<String, String> env = new LinkedHashMap<>();
    private final List<Mount> mounts = new ArrayList<>();
    private final JsonNode image;
    private final Path root;
    private boolean readOnlyRoot;
    private long memoryLimit = -1;

    /** A container that is not yet started, of the image that this system property names. */
    NodeContainer(String imageProperty) {
        String name = System.getProperty(imageProperty);
        image = Execution.of("buildah", "inspect", "--type=image", name).json().at("/OCIv1/config");
        Execution.of("buildah", "from", "--pull-never", "--name=" + id, name).output();
        root = Path.of(Execution.of("buildah", "mount", id).output());
        for (JsonNode variable : image.path("Env")) {
            String[] nameAndValue = variable.asText().split("=", 2);
            env.put(nameAndValue[0], nameAndValue[1]);
        }
        assertThat(env)
                .containsEntry("QUARKUS_HTTP_HOST", "0.0.0.0")
                .containsEntry("QUARKUS_MANAGEMENT_HOST", "0.0.0.0");
    }

    Node node() {
        return node;
    }

    NodeContainer env(Map<String, String> variables) {
        env.putAll(variables);
        return this;
    }

    NodeContainer mount(Mount mount) {
        mounts.add(mount);
        return this;
    }

    /** Mounts the data volume as Docker makes a named volume: a copy of the image's directory, with its owner and mode. */
    NodeContainer namedVolume(String destination) {
        Execution.of("cp", "-a", root + destination, volume.toString()).output();
        return mountVolume(destination);
    }

    /** Mounts the data volume as the kubelet prepares a claim: it belongs to root, and the pod's {@code fsGroup} may write to it. */
    NodeContainer claimedVolume(String destination, long group) {
        Execution.of("install", "-d", "--owner=0", "--group=" + group, "--mode=2775", volume.toString())
                .output();
        return mountVolume(destination);
    }

    NodeContainer readOnlyRoot(boolean readOnly) {
        readOnlyRoot = readOnly;
        return this;
    }

    NodeContainer memoryLimit(long bytes) {
        memoryLimit = bytes;
        return this;
    }

    /** Starts the container and does not wait. After it has ended, the {@link #node()} can start it again on the same volume. */
    NodeContainer launch() {
        env(Map.of(
                "QUARKUS_HTTP_HOST",
                "127.0.0.1",
                "QUARKUS_HTTP_PORT",
                Integer.toString(node.port()),
                "QUARKUS_MANAGEMENT_HOST",
                "127.0.0.1",
                "QUARKUS_MANAGEMENT_PORT",
                Integer.toString(node.managementPort())));
        Unchecked.run(this::writeSpecification);
        // The harness reads these two from the node. runc passes none of its own environment on.
        node.env("HOLDFAST_NODE_NAME", env.get("HOLDFAST_NODE_NAME"))
                .env("HOLDFAST_ADMIN_TOKEN", env.get("HOLDFAST_ADMIN_TOKEN"))
                .launcher(runc("run", "--bundle=" + bundle, id).toArray(String[]::new))
                .launch();
        return this;
    }

    /** Runs one of the image's programs in the running container, as the node's user and with the node's environment. */
    Execution exec(String... command) {
        List<String> line = runc("exec", id);
        line.addAll(List.of(command));
        return Execution.of(line);
    }

    /** SIGKILL, which ends every process in the container. */
    void kill() {
        Execution.of(runc("kill", id, "KILL")).output();
        node.awaitExit();
    }

    @Override
    public void close() {
        Execution.of(runc("delete", "--force", id));
        node.close();
        Execution.of("buildah", "rm", id).output();
    }

    /** Also tells the harness where this machine sees the node's data directory. */
    private NodeContainer mountVolume(String destination) {
        Path data = Path.of(env.get("HOLDFAST_DATA_DIR"));
        assertThat(data).startsWithRaw(Path.of(destination));
        node.env("HOLDFAST_DATA_DIR", volume.resolve(Path.of(destination).relativize(data)));
        return mount(Mount.writable(destination, volume));
    }

    /** Fills in runc's default specification, which has the usual {@code /proc}, {@code /dev} and {@code /sys}. */
    private void writeSpecification() throws Exception {
        Execution.of(runc("spec", "--bundle=" + bundle)).output();
        Path file = bundle.resolve("config.json");
        ObjectNode spec = (ObjectNode) JSON.readTree(file.toFile());
        describeProcess(spec.withObject("/process"));
        spec.withObject("/root").put("path", root.toString()).put("readonly", readOnlyRoot);
        mounts.forEach(spec.withArray("/mounts")::addPOJO);
        spec.withObject("/linux/resources/memory").put("limit", memoryLimit);
        ArrayNode namespaces = spec.withObject("/linux").putArray("namespaces");
        List.of("pid", "ipc", "uts", "mount")
                .forEach(type -> namespaces.addObject().put("type", type));
        JSON.writeValue(file.toFile(), spec);
    }

    private void describeProcess(ObjectNode process) {
        ArrayNode arguments = process.putArray("args");
        image.path("Entrypoint").forEach(arguments::add);
        image.path("Cmd").forEach(arguments::add);
        ArrayNode variables = process.putArray("env");
        env.forEach((name, value) -> variables.add(name + "=" + value));
        String[] user = image.path("User").asText().split(":", 2);
        process.putObject("user").put("uid", Integer.parseInt(user[0])).put("gid", Integer.parseInt(user[1]));
        process.put("terminal", false).put("noNewPrivileges", true).putObject("capabilities");
        // runc's default allows only 1,024 open files, which is far less than Docker's or Kubernetes's.
        process.remove("rlimits");
    }

    private List<String> runc(String... arguments) {
        List<String> command = new ArrayList<>(List.of("runc", "--root=" + bundle.resolve("state")));
        command.addAll(List.of(arguments));
        return command;
    }
}
