package dev.holdfast.peer;

import static dev.holdfast.harness.PeerSockets.readHead;
import static dev.holdfast.harness.PeerSockets.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.PeerSockets;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Two nodes with nothing but the cluster secret, each with a virtual storage of its name, so that every request for the other's
 * repository crosses the network. Before {@code a} is a plain relay, and before {@code b} one that has the secret.
 */
@Tag("slow")
class PeerTlsIT {
    private static final String UPGRADE =
            "GET /peer/tls HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: TLS/1.3\r\n\r\n";

    private static Cluster cluster;
    private static Node a;
    private static Node b;
    private static Node stranger;
    private static Proxy toA;
    private static Proxy toB;
    private static PeerSockets member;
    private static PeerSockets outsider;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(2, node -> {
            node.env("HOLDFAST_VIRTUAL_STORAGE", node.name());
            if (node.name().equals("a")) {
                toA = Proxy.to(node.directUrl()).recording();
                node.env("HOLDFAST_NODE_URL", toA.url());
            } else if (node.name().equals("b")) {
                toB = Proxy.toPeer(node).recording();
                node.env("HOLDFAST_NODE_URL", toB.url());
            }
        });
        a = cluster.node("a");
        b = cluster.node("b");
        stranger = cluster.add().env("HOLDFAST_CLUSTER_SECRET", "another").launch();
        member = PeerSockets.of(cluster.stores(), Cluster.SECRET);
        outsider = PeerSockets.of(cluster.stores(), "another");
    }

    @AfterAll
    static void stop() {
        cluster.close();
        toA.close();
        toB.close();
    }

    @BeforeEach
    void heal() {
        toB.restore();
        Watch.wholeness(List.of(a, b));
    }

    @Test
    void theNetworkCarriesNeitherTheSecretNorAnyRepositoryData() {
        List<String> throughA = useEverything(repositoryOn(a).via(b));
        List<String> throughB = useEverything(repositoryOn(b).via(a));

        // The relay that has the secret shows that the search would find these.
        assertThat(toB.recorded()).contains(throughB).doesNotContain(Cluster.SECRET);
        assertThat(toA.recorded())
                .contains("Upgrade: TLS/1.3")
                .doesNotContain(throughA)
                .doesNotContain(Cluster.SECRET, "/peer/calls", "/peer/transfers");
    }

    @Test
    void neitherTheSecretNorATokenOpensAPeerRouteInTheClear() {
        for (String route : List.of("/peer/calls/Check", "/peer/transfers/CopyFiles", "/peer/tls/guess")) {
            for (String credential : List.of(Cluster.SECRET, a.token())) {
                Api.problem(
                        new Api(a.url(), credential)
                                .request()
                                .header("Holdfast-Cluster-Secret", credential)
                                .header("Holdfast-Recipient", "a")
                                .body("{}")
                                .post(route)
                                .then(),
                        401,
                        "unauthenticated");
            }
        }
        Api.problem(a.api().as(Cluster.SECRET).get("/nodes"), 401, "unauthenticated");
    }

    @Test
    void aNodeWithAnotherSecretDoesNotStartAndSaysWhy() {
        assertThat(stranger.awaitExit()).isEqualTo(2);
        assertThat(stranger.log()).contains("HOLDFAST_CLUSTER_SECRET differs from that of the running node");
        a.api().get("/nodes").body("name", equalTo(List.of("a", "b")));
    }

    @Test
    void aCallerWithAnotherSecretOrNoCertificateFailsTheHandshake() throws IOException, GeneralSecurityException {
        for (PeerSockets caller : List.of(outsider, trustingTheClusterWithoutItsKey())) {
            try (SSLSocket socket = caller.asCaller(upgraded(""))) {
                assertThatThrownBy(() -> readHead(socket)).isInstanceOf(IOException.class);
            }
        }
        Watch.until(() -> assertThat(a.log()).contains("it has another HOLDFAST_CLUSTER_SECRET"));
    }

    @Test
    void aNodeSendsNothingToOneWithAnotherSecretAndSaysWhy() {
        Repo repo = repositoryOn(b).via(a);
        String sha = repo.pushCommits("main", 1).get(0);
        toB.cut();
        toB.restore();
        toB.present(outsider);

        Watch.until(() -> repo.get("/commits/" + sha)
                .statusCode(503)
                .body("detail", containsString("it has another HOLDFAST_CLUSTER_SECRET")));

        toB.present(member);
    }

    @Test
    void aRequestFromBeforeTheHandshakeIsNotTakenForThePeers() throws IOException {
        try (SSLSocket socket = member.asCaller(upgraded(call("Check", "a", "{}")))) {
            assertThat(readHead(socket)).startsWith("HTTP/1.1 204");
            assertThat(readHead(socket)).startsWith("HTTP/1.1 401");
        }
    }

    @Test
    void whatANodeCannotServeIsRefusedAsUnchanged() throws IOException {
        try (SSLSocket socket = asPeer()) {
            assertThat(socket.getSession().getProtocol()).isEqualTo("TLSv1.3");
            Map<String, String> reasons = Map.of(
                    call("AddedLater", "a", "{}"), "does not know this request",
                    call("Prepare", "a", "{\"wants\": {}}"), "cannot read the request Prepare",
                    call("Check", "b", "{}"), "answers at another node's address");
            for (Map.Entry<String, String> refused : reasons.entrySet()) {
                write(socket, refused.getKey());
                String failure = header(readHead(socket), "Holdfast-Failure");
                assertThat(new String(Base64.getDecoder().decode(failure), UTF_8))
                        .contains("\"unavailable\"", "\"unchanged\":true", refused.getValue());
            }
            write(socket, call("Check", "a", "{\"added_later\": 1}"));
            assertThat(readHead(socket)).startsWith("HTTP/1.1 200");
        }
    }

    @Test
    void aBare503AfterThePrimaryHasCommittedLeavesTheOutcomeUnknown() {
        Repo repo = repositoryOn(b).via(a);
        Git git = Git.init(a.token());
        String sha = git.commit("made");
        toB.replaceAnswersTo("/calls/Submit", "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n");

        Git.Result push = git.attempt("push", repo.url(), "main");

        assertThat(push.err()).contains("may or may not have been made");
        assertThat(repo.via(b).refs()).containsEntry("refs/heads/main", sha);
    }

    private static Repo repositoryOn(Node node) {
        return Repo.create(node, Map.of("relative_path", UUID.randomUUID().toString(), "virtual_storage", node.name()));
    }

    /** Pushes, pins, reads and clones, and gives texts that had to travel for that. */
    private static List<String> useEverything(Repo repo) {
        String branch = "branch-" + UUID.randomUUID();
        String message = "message " + UUID.randomUUID();
        String content = "content " + UUID.randomUUID();
        Git git = Git.init(Node.ADMIN_TOKEN);
        String sha = git.commit(message, "file", content);
        git.run("push", repo.url(), "main:" + branch);
        repo.pin("review", sha).statusCode(200);
        repo.get("/commits/" + sha).statusCode(200);
        repo.get("/commits/{}/files/file", sha).body(equalTo(content));
        Git.cloneOf(repo.url(), Node.ADMIN_TOKEN, "--bare");
        return List.of(branch, message, content, sha, "PACK\0\0\0\2");
    }

    /** A connection to {@code a} that is about to begin its handshake. */
    private static Socket upgraded(String sentAlong) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), a.port());
        socket.setSoTimeout(30_000);
        write(socket, UPGRADE + sentAlong);
        assertThat(readHead(socket)).startsWith("HTTP/1.1 101");
        return socket;
    }

    private static SSLSocket asPeer() throws IOException {
        SSLSocket socket = member.asCaller(upgraded(""));
        write(socket, "GET " + header(readHead(socket), "Location") + " HTTP/1.1\r\nHost: a\r\n\r\n");
        assertThat(readHead(socket)).startsWith("HTTP/1.1 204");
        return socket;
    }

    private static PeerSockets trustingTheClusterWithoutItsKey() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (SSLSocket socket = asPeer()) {
            Certificate shown = socket.getSession().getPeerCertificates()[0];
            store.setCertificateEntry("cluster", shown);
        }
        TrustManagerFactory trusted = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trusted.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trusted.getTrustManagers(), null);
        return new PeerSockets(context);
    }

    private static String call(String name, String recipient, String json) {
        return "POST /peer/calls/%s HTTP/1.1\r\nHost: a\r\nHoldfast-Recipient: %s\r\nContent-Length: %d\r\n\r\n%s"
                .formatted(name, recipient, json.length(), json);
    }

    private static String header(String head, String name) {
        Matcher line = Pattern.compile("(?im)^" + name + ": (\\S+)").matcher(head);
        assertThat(line.find()).as(head).isTrue();
        return line.group(1);
    }
}
