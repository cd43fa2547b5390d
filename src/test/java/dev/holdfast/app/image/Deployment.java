package dev.holdfast.app.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.app.operations.SlowPush;
import dev.holdfast.app.startup.Walkthrough;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The containers of one installation, and the checks that every way of running the images must pass. */
final class Deployment implements AutoCloseable {
    private static final int ENDED_BY_SIGTERM = 128 + 15;

    /** Lists the topmost of the directories and files that the user may write to. The kernel's own file systems are left out. */
    private static final String FIND_WRITABLE =
            "find / -regex '/\\(proc\\|sys\\|dev\\)' -prune -o ! -type l -writable -print -prune";

    private final List<NodeContainer> containers = new ArrayList<>();
    private final Consumer<NodeContainer> awaitHealthy;

    /** {@code awaitHealthy} waits for the probes or the health check that the container was given. */
    Deployment(Consumer<NodeContainer> awaitHealthy) {
        this.awaitHealthy = awaitHealthy;
    }

    /** One more container, not yet started. */
    NodeContainer add(String imageProperty) {
        NodeContainer container = new NodeContainer(imageProperty);
        containers.add(container);
        return container;
    }

    List<Node> nodes() {
        return containers.stream().map(NodeContainer::node).toList();
    }

    /** Starts the containers side by side, and checks that each is confined. */
    void start() {
        containers.forEach(NodeContainer::launch);
        nodes().forEach(Node::awaitStarted);
        awaitEveryNode();
        containers.forEach(Deployment::assertConfined);
    }

    /** A shell for the README's commands, which go to the first node. */
    Walkthrough walkthrough() throws IOException {
        Node first = nodes().get(0);
        Path home = Leftovers.directory("walkthrough");
        Files.writeString(Files.createDirectory(home.resolve("data")).resolve("admin-token"), first.token());
        return new Walkthrough(first, home);
    }

    /** Follows the README, with a graceful restart of each container in turn. Every node must end up with a replica. */
    void follow(Walkthrough shell) throws IOException {
        shell.follow(() -> Unchecked.run(this::restartInTurn));
        long id = Long.parseLong(shell.type("echo $ID\n").get(0));
        for (Node node : nodes()) {
            assertThat(Files.getAttribute(new Repo(node, id).directory(), "unix:uid"))
                    .isEqualTo(10001);
            assertThat(node.log())
                    .doesNotContain("is not a setting", "Read-only file system", "AccessDenied", "Permission denied");
        }
    }

    @Override
    public void close() {
        containers.forEach(NodeContainer::close);
    }

    private void restartInTurn() throws IOException {
        for (Node node : nodes()) {
            stopDuringPush(node);
            node.start();
            awaitEveryNode();
        }
    }

    /** After SIGTERM the node must refuse new requests, finish a push that it has begun, and then exit by itself. */
    private void stopDuringPush(Node node) throws IOException {
        Repo repo = Repo.create(node);
        await().until(() -> transfers() == 0);
        SlowPush push = new SlowPush(repo, "main");
        await().until(() -> transfers() > 0);

        node.process().destroy();

        await().untilAsserted(() -> Api.problem(repo.get(""), 503, "unavailable"));
        node.management().get("/q/health/ready").statusCode(503);
        assertThat(push.finish()).contains("ok refs/heads/main");
        assertThat(node.awaitExit()).isEqualTo(ENDED_BY_SIGTERM);
        assertThat(node.log()).doesNotContain("Cutting off", "did not stop in time");
    }

    private double transfers() {
        return nodes().stream()
                .mapToDouble(node -> node.metric("holdfast_storage_transfers"))
                .sum();
    }

    private void awaitEveryNode() {
        containers.forEach(awaitHealthy);
        for (Node node : nodes()) {
            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                assertThat(node.api().list("/nodes"))
                        .hasSameSizeAs(containers)
                        .allSatisfy(peer -> assertThat(peer).containsEntry("healthy", true));
                node.management().get("/q/health").statusCode(200);
            });
        }
    }

    private static void assertConfined(NodeContainer container) {
        assertThat(container.exec("cat", "/proc/1/status").output().lines())
                .contains(
                        "Uid:\t10001\t10001\t10001\t10001",
                        "Gid:\t10001\t10001\t10001\t10001",
                        "CapBnd:\t0000000000000000",
                        "NoNewPrivs:\t1");
        assertThat(container.exec("sh", "-c", FIND_WRITABLE).out().lines())
                .containsExactlyInAnyOrder("/tmp", "/var/lib/holdfast");
        // Every user may write to /var/tmp, so only the mount can refuse this.
        Execution write = container.exec("touch", "/var/tmp/file");
        assertThat(write.status()).isNotZero();
        assertThat(write.err()).contains("Read-only file system");
    }
}
