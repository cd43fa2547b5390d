package dev.holdfast.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.not;
import static org.hamcrest.Matchers.notNullValue;
import static org.hamcrest.Matchers.oneOf;

import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Fork;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A lone node grows into a cluster whose URLs have the operator's own TLS: {@code a} and {@code b} in the default virtual storage, and
 * {@code c}, behind a proxy and with room for one transfer, in another.
 */
@Tag("slow")
class PeersIT {
    private static Cluster cluster;
    private static Proxy toArchive;
    private static Node a;
    private static Node archive;
    private static Repo old;
    private static String pinned;

    @BeforeAll
    static void growALoneNode() {
        Certificate certificate = Certificate.create();
        cluster = Cluster.start(0, node -> {
            int port = Fork.freePort();
            String url = "https://127.0.0.1:" + port;
            if (node.name().equals("c")) {
                toArchive = Proxy.to(url);
                url = toArchive.url();
            }
            node.env("QUARKUS_HTTP_SSL_PORT", port)
                    .env("QUARKUS_HTTP_SSL_CERTIFICATE_FILES", certificate.file())
                    .env("QUARKUS_HTTP_SSL_CERTIFICATE_KEY_FILES", certificate.key())
                    .env("HOLDFAST_CLUSTER_CA_FILE", certificate.file())
                    .env("HOLDFAST_NODE_URL", url);
        });
        try (Node lone = Node.on(cluster.stores()).start()) {
            old = Repo.withDefaultBranch(lone, "main");
            pinned = old.pushCommits("gone", 1).get(0);
            old.pin("review", pinned).statusCode(200);
            old.deleteBranch("gone");
            old.patch(Map.of("replication_factor", 2)).statusCode(200);
            lone.stop();
            a = cluster.add().env("HOLDFAST_DATA_DIR", lone.dataDir()).launch();
        }
        cluster.add().launch();
        archive = cluster.add()
                .env("HOLDFAST_VIRTUAL_STORAGE", "archive")
                .env("HOLDFAST_STORAGE_MAX_TRANSFERS", 1)
                .launch();
        cluster.nodes().forEach(Node::awaitStarted);
    }

    @AfterAll
    static void stop() {
        cluster.close();
        toArchive.close();
    }

    @BeforeEach
    void heal() {
        toArchive.restore();
        Watch.wholeness(cluster.nodes());
    }

    @Test
    void theLoneNodesRepositoriesSpreadToANodeThatJoins() {
        Repo repo = old.via(cluster.node("b"));

        Watch.settled(repo, 2);

        assertThat(Watch.replicas(repo)).containsExactly("a", "b");
        assertThat(OnDisk.refs(repo.directory())).containsOnlyKeys("refs/keep-around/" + pinned);
        assertThat(repo.canFetch(pinned)).isTrue();
        a.api().get("/nodes").body("name", contains("a", "b", "c"));
    }

    @Test
    void aVirtualStorageHasItsOwnNamesAndNodesAndIsServedByAll() {
        Repo here = Repo.create(archive, Map.of("relative_path", "same.git"));
        Repo there = Repo.create(a, Map.of("relative_path", "same.git", "virtual_storage", "archive"));

        String sha = there.pushCommits("main", 1).get(0);

        assertThat(Watch.replicas(here)).containsExactlyInAnyOrder("a", "b");
        assertThat(Watch.replicas(there)).containsExactly("c");
        assertThat(here.refs()).isEmpty();
        assertThat(there.refs()).containsEntry("refs/heads/main", sha);
        Api.invalid(
                a.api().post("/repositories", Map.of("relative_path", "x", "virtual_storage", "none")),
                "virtual_storage");
    }

    @Test
    void aPeersOverloadReachesTheCallerAsThat() throws IOException {
        Repo repo = archived();
        Socket fetch = unfinishedFetch(repo.via(archive));
        try (fetch) {
            await().until(() -> archive.metric("holdfast_storage_transfers") == 1);

            new Api(repo.url(), a.token())
                    .get("/info/refs?service=git-upload-pack")
                    .statusCode(429)
                    .header("Retry-After", notNullValue());
        }
        await().until(() -> archive.metric("holdfast_storage_transfers") == 0);
        new Api(repo.url(), a.token()).get("/info/refs?service=git-upload-pack").statusCode(200);
    }

    @Test
    void transfersThatLastDoNotKeepCallsFromThePeer() throws IOException {
        Repo relayed = Watch.create(a, 1).via(archive);
        Node holder = cluster.node(Watch.replicas(relayed).get(0));
        String sha = relayed.pushCommits("main", 1).get(0);
        List<Socket> fetches = new ArrayList<>();
        try {
            while (fetches.size() < 12) {
                fetches.add(unfinishedFetch(relayed));
            }
            await().until(() -> holder.metric("holdfast_storage_transfers") >= fetches.size());

            relayed.get("/commits/" + sha).statusCode(200);
        } finally {
            IOUtils.close(fetches.toArray(Socket[]::new));
        }
    }

    @Test
    void aPeersTimeOutAndThenItsOpenCircuitReachTheCallerAsThose() {
        Repo repo = archived();
        String sha = repo.pushCommits("main", 1).get(0);
        repo.get("/commits/" + sha).statusCode(200);

        toArchive.stall();
        Api.problem(repo.get("/commits/" + sha), 504, "timeout");

        toArchive.cut();
        Watch.until(() -> Api.problem(repo.get("/commits/" + sha), 503, "circuit_open"));
        a.api().get("/nodes").body("find { it.name == 'c' }.circuit", not(equalTo("closed")));
        repo.pin("review", sha).statusCode(202).body("results[0].reason", oneOf("circuit_open", "unavailable"));

        toArchive.restore();
        repo.awaitPin(sha, "kept");
    }

    /** Begins a fetch whose request never ends, and which therefore holds a transfer. */
    private static Socket unfinishedFetch(Repo repo) throws IOException {
        String request = """
                POST /git/-/%d.git/git-upload-pack HTTP/1.1\r
                Host: 127.0.0.1\r
                Authorization: Bearer %s\r
                Content-Type: application/x-git-upload-pack-request\r
                Content-Length: 100\r
                \r
                00""".formatted(repo.id(), a.token());
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), repo.node().port());
        socket.getOutputStream().write(request.getBytes(UTF_8));
        return socket;
    }

    private static Repo archived() {
        return Repo.create(a, Map.of("relative_path", UUID.randomUUID().toString(), "virtual_storage", "archive"));
    }
}
