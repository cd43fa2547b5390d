package dev.holdfast.feature.sizes;

import static dev.holdfast.feature.authoring.Author.ADA;
import static dev.holdfast.feature.authoring.Author.with;
import static dev.holdfast.feature.sizes.Sizes.commitOf;
import static dev.holdfast.feature.sizes.Sizes.noise;
import static dev.holdfast.feature.sizes.Sizes.onDisk;
import static dev.holdfast.feature.sizes.Sizes.pastQuota;
import static dev.holdfast.feature.sizes.Sizes.setQuota;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.feature.authoring.Author;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.NotInProduction;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.TinyPush;
import dev.holdfast.harness.Wire;
import dev.holdfast.model.Sha;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.transport.PacketLineOut;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Quotas on one node. */
class QuotaIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);

    @Test
    void aQuotaAndAnExpiryAreSetKeptAndRemoved() {
        String etag = repo.get("").extract().header("ETag");
        repo.patch(Map.of("quota_bytes", 5, "expires_at", "2999-01-01T01:00:00+01:00"))
                .statusCode(200);
        assertThat(repo.get("").extract().header("ETag")).isNotEqualTo(etag);

        for (Object bad : List.of(-1, 1.5, 1e30, "5", true)) {
            invalid(repo.patch(Map.of("quota_bytes", bad)), "quota_bytes");
        }
        for (Object bad : List.of("tomorrow", 5, List.of())) {
            invalid(repo.patch(Map.of("expires_at", bad)), "expires_at");
        }
        repo.patch(Map.of("default_branch", "trunk"))
                .body("quota_bytes", equalTo(5), "expires_at", equalTo("2999-01-01T00:00:00Z"));

        repo.patch("{\"quota_bytes\": null, \"expires_at\": null}")
                .body("quota_bytes", nullValue(), "expires_at", nullValue());
        repo.upload(noise(100)).statusCode(201);
    }

    @Test
    void theAdminOfOneRepositoryCannotLiftItsQuotaOrPostponeItsExpiry() {
        setQuota(repo, 5);
        Map<String, ?> token =
                Map.of("name", "tenant-" + repo.id(), "scope", "admin", "repository_ids", List.of(repo.id()));
        Api tenant = node.api()
                .as(node.api().post("/tokens", token).statusCode(201).extract().path("token"));

        problem(tenant.patch(repo.path(""), Map.of("quota_bytes", 6)), 403, "forbidden");
        problem(tenant.patch(repo.path(""), "{\"quota_bytes\": null}"), 403, "forbidden");
        tenant.patch(repo.path(""), Map.of("quota_bytes", 5, "default_branch", "trunk"))
                .statusCode(200);

        for (String year : List.of("2999", "2998", "2998")) {
            tenant.patch(repo.path(""), Map.of("expires_at", year + "-01-01T00:00:00Z"))
                    .statusCode(200);
        }
        problem(tenant.patch(repo.path(""), Map.of("expires_at", "2998-01-01T00:00:01Z")), 403, "forbidden");
        problem(tenant.patch(repo.path(""), "{\"expires_at\": null}"), 403, "forbidden");
    }

    @Test
    void pastTheQuotaOnlyNewObjectsAreRefused() {
        String first = commit(repo, commitOf(10));
        String topic = commit(repo, with(with(commitOf(10), "branch", "topic"), "start", "main"));
        commit(repo, commitOf(10));
        byte[] file = noise(100_000);
        repo.upload(file).statusCode(201);
        long size = onDisk(repo);
        setQuota(repo, 100);
        Map<String, ?> merge = Map.of("target", "main", "source", "topic", "author", ADA);

        pastQuota(repo.upload(noise(10)))
                .body("detail", containsString("takes " + size + " bytes, and its quota of 100 bytes"));
        pastQuota(repo.post("/commits", commitOf(10)));
        pastQuota(repo.post("/merges", merge));
        pastQuota(repo.post("/tags", Map.of("name", "v1", "rev", "main", "message", "One", "tagger", ADA)));

        repo.upload(file).statusCode(201);
        repo.post("/merges", with(merge, "dry_run", true)).statusCode(200);
        repo.post("/tags", Map.of("name", "v1", "rev", first)).statusCode(201);
        repo.pin("review", topic).statusCode(200);
        repo.release("review");
        repo.post("/ref-transactions", update("refs/heads/topic", topic, Sha.ZERO))
                .statusCode(200);
        assertThat(onDisk(repo)).isEqualTo(size);
    }

    @Test
    void aCopyFromAForkMustFitUnlessItIsPinned() {
        Repo fork = Repo.create(node);
        Map<String, ?> base = commitOf(10);
        assertThat(commit(repo, base)).isEqualTo(commit(fork, base));
        String small = commit(fork, commitOf(1000));
        String large = commit(fork, commitOf(200_000));
        setQuota(repo, 10_000);

        repo.post("/ref-transactions", with(update("refs/heads/a", Sha.ZERO, small), "from_repository_id", fork.id()))
                .statusCode(200);
        long size = onDisk(repo);
        pastQuota(repo.post(
                "/ref-transactions", with(update("refs/heads/b", Sha.ZERO, large), "from_repository_id", fork.id())));
        Map<String, ?> merge =
                Map.of("target", "main", "source", "main", "source_repository_id", fork.id(), "author", ADA);
        pastQuota(repo.post("/merges", merge));
        repo.post("/merges", with(merge, "dry_run", true)).statusCode(200);
        assertThat(onDisk(repo)).isEqualTo(size);

        Map<String, ?> pin = Map.of(
                "repositories", List.of(Map.of("id", repo.id())),
                "shas", List.of(large),
                "from_repository_id", fork.id());
        node.api().post("/keep-around", pin).statusCode(200);
        repo.awaitPin(large, "kept");
    }

    /** The policies read the table {@code rules}, after the copy from the fork and before Prepare. */
    @Test
    @Tag("slow")
    @NotInProduction(
            "Its table lock stalls a shared connection for look-ups, which behind nginx the upload may need too")
    void whatReachesTheForkDuringAWriteMustFitToo() throws SQLException {
        Repo fork = Repo.create(node);
        byte[] file = noise(20_000);
        String blob =
                new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, file).name();
        Map<String, ?> request = with(update("refs/tags/file", Sha.ZERO, blob), "from_repository_id", fork.id());
        setQuota(repo, 10_000);
        problem(repo.post("/ref-transactions", request), 400, "invalid_argument");

        try (Connection barrier = node.stores().connect();
                Statement statement = barrier.createStatement()) {
            barrier.setAutoCommit(false);
            statement.execute("LOCK TABLE rules");
            var write = CompletableFuture.supplyAsync(
                    () -> repo.post("/ref-transactions", request), task -> new Thread(task).start());
            await().until(() -> !node.stores()
                    .sql("SELECT 1 FROM pg_locks WHERE relation = 'rules'::regclass AND NOT granted")
                    .isEmpty());
            fork.upload(file).statusCode(201);
            barrier.rollback();

            problem(write.join(), 503, "unavailable").body("detail", containsString("arrived while the write"));
        }

        pastQuota(repo.post("/ref-transactions", request));
        assertThat(onDisk(repo)).isZero();
    }

    @Test
    void anUploadToARepositoryWithoutRoomIsRefusedBeforeItHasEnded() throws IOException {
        setQuota(repo, 0);
        String head =
                "POST /api/v1%s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\nContent-Length: 1000000\r\n\r\n";

        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream()
                    .write(head.formatted(repo.path("/blobs"), node.token()).getBytes(UTF_8));
            socket.getOutputStream().write(noise(70_000));

            assertThat(socket.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 413");
        }
    }

    @Test
    @Tag("slow")
    void aPushPastTheQuotaLeavesNothingAndFreeingSpaceLetsItIn() {
        Git git = Git.init(node.token());
        git.commit("first");
        git.run("checkout", "--quiet", "-b", "small");
        git.commit("small");
        git.run("checkout", "--quiet", "-b", "large", "main");
        git.commit("large", "large", noise(300_000));
        git.run("checkout", "--quiet", "-b", "next", "main");
        git.commit("next", "next", noise(300_000));
        git.run("push", repo.url(), "main", "small", "large");
        long size = onDisk(repo);
        setQuota(repo, 400_000);

        assertThat(git.attempt("push", repo.url(), "next").err())
                .contains("takes " + size + " bytes", "quota of 400000 bytes", "raise quota_bytes");
        assertThat(repo.directory().resolve("holdfast-tmp")).isEmptyDirectory();

        setQuota(repo, 0);
        git.run("push", repo.url(), ":small", ":large", "main:refs/heads/copy");
        // Git sends this branch's objects again, since no ref shows it that they are there.
        git.run("push", repo.url(), "small");
        assertThat(onDisk(repo)).isEqualTo(size);
        repo.prune(0);

        setQuota(repo, 400_000);
        git.run("push", repo.url(), "next");
    }

    /** The pack's end is cut off. A node that read that far would say so, and not speak of the quota. */
    @Test
    void aPushIsRefusedBeforeItsPackHasEnded() throws IOException {
        setQuota(repo, 100_000);
        HandmadePack pack = new HandmadePack();
        pack.whole(Constants.OBJ_BLOB, 300_000, noise(300_000));
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        PacketLineOut commands = new PacketLineOut(body);
        commands.writeString(Sha.ZERO + " " + new TinyPush().tip() + " refs/heads/main\0report-status");
        commands.end();
        body.write(pack.bytes(), 0, 120_000);

        try (Wire wire = new Wire(node)) {
            String path = "/git/-/" + repo.id() + ".git/git-receive-pack";
            String type = "Content-Type: application/x-git-receive-pack-request\r\n";
            assertThat(wire.send("POST", path, type, body.toByteArray()).text()).contains("quota of 100000 bytes");
        }
    }

    @Test
    @Tag("slow")
    void aThinPackCountsWithTheBasesThatCompleteIt() {
        Git git = Git.init(node.token());
        byte[] file = noise(200_000);
        git.commit("first", "file", file);
        git.run("push", repo.url(), "main");
        setQuota(repo, 300_000);
        System.arraycopy("changed".getBytes(UTF_8), 0, file, 0, 7);
        git.commit("second", "file", file);

        assertThat(git.attempt("push", "--thin", repo.url(), "main").err()).contains("quota of 300000 bytes");
        assertThat(onDisk(repo)).isLessThan(300_000);
    }

    @Test
    @Tag("slow")
    void aCommitThatIsTooLargeFailsNoSmallOneBesideIt() {
        commit(repo, commitOf(10));
        setQuota(repo, 100_000);

        List<CompletableFuture<List<Integer>>> writers = IntStream.range(0, 8)
                .mapToObj(number -> CompletableFuture.supplyAsync(
                        () -> statusesOfCommits(number % 4 == 0 ? 120_000 : 10), task -> new Thread(task).start()))
                .toList();

        for (int number = 0; number < writers.size(); number++) {
            assertThat(writers.get(number).join()).containsOnly(number % 4 == 0 ? 413 : 201);
        }
    }

    private List<Integer> statusesOfCommits(int bytes) {
        try (Author author = new Author(repo)) {
            return IntStream.range(0, 4)
                    .mapToObj(round -> author.send(commitOf(bytes)).status())
                    .toList();
        }
    }

    private static String commit(Repo into, Map<String, ?> request) {
        return into.post("/commits", request).statusCode(201).extract().path("sha");
    }

    static Map<String, ?> update(String ref, String from, String to) {
        return Map.of("updates", List.of(Map.of("name", ref, "old_sha", from, "new_sha", to)));
    }
}
