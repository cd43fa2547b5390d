package dev.holdfast.feature.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.hasItem;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.feature.deletion.Deletions;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ErasureIT {
    private static final int SECRET_BYTES = 300_000;

    private static Cluster cluster;

    private final Node node = cluster.node("a");
    private final Repo parent = Repo.create(node);
    private final Git git = Git.init(node.token());
    private final String clean = git.commit("clean");
    private final byte[] content = secret();
    private final String leak = git.commit("leak", "keys/secret", content);
    private final String blob = git.run("rev-parse", "HEAD:keys/secret");
    private final SecretHunt hunt = new SecretHunt(blob, content);

    @BeforeAll
    static void start() {
        cluster = Cluster.start(3, node -> node.env("HOLDFAST_STOP_DELAY", "0s"));
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(1)
    void whoeverFollowsTheAnswerUntilItIsEmptyLeavesTheSecretOnNoDisk() throws IOException {
        git.run("tag", "--annotate", "--message=Release", "v1");
        git.commit("cover up", "keys/secret", "nothing");
        git.run("push", "--quiet", parent.url(), "main", "v1");
        parent.prune(0);
        Repo pinning = fork(parent);
        Repo forkOfFork = fork(pinning);
        Repo deleted = fork(parent);
        Repo uploading = fork(parent);
        pinning.pin("review/1", leak).statusCode(200);
        git.run("push", "--quiet", "--force", pinning.url(), clean + ":refs/heads/main", ":refs/tags/v1");
        git.run("push", "--quiet", "--force", uploading.url(), clean + ":refs/heads/main", ":refs/tags/v1");
        uploading.prune(0);
        uploading.upload(content).statusCode(201);
        node.api().delete(deleted.path("")).statusCode(204);
        Path onC = forkOfFork.via(cluster.node("c")).directory();
        await().until(() -> Files.exists(onC));
        Path damaged = Files.createDirectories(Path.of(onC + ".damaged-1", "objects", "pack"));
        for (Path file : DurableFiles.list(onC.resolve("objects/pack"))) {
            Files.copy(file, damaged.resolve(file.getFileName()));
        }

        ask(forkOfFork)
                .body("deleted", contains(false, false, false, true, false))
                .body("recent_upload", contains(false, false, false, false, true))
                .body("[0].refs.name", contains("refs/heads/main", "refs/tags/v1"))
                .body("[0].copies.node", contains("a", "b", "c"))
                .body("[0].copies.shared", everyItem(equalTo(true)))
                .body("[1].refs", empty())
                .body("[1].pins.sha", contains(leak))
                .body("[2].copies.findAll { it.place == 'set_aside' }.node", contains("c"));
        assertThat(cluster.nodes())
                .allSatisfy(each -> assertThat(hunt.filesOn(each)).isNotEmpty());

        List<JsonNode> items = answer(forkOfFork);
        for (int round = 0; !items.isEmpty(); round++) {
            assertThat(round).as("rounds").isLessThan(3);
            // Each remedy waits for a job, so they run side by side.
            items.stream()
                    .map(item -> CompletableFuture.runAsync(() -> remedy(item), work -> new Thread(work).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
            items = answer(forkOfFork);
        }

        assertThat(cluster.nodes())
                .allSatisfy(each -> assertThat(hunt.filesOn(each)).isEmpty());
        assertThat(parent.canFetch(leak)).isFalse();
        assertThat(forkOfFork.refs()).containsEntry("refs/heads/main", clean);
    }

    @Test
    @Order(2)
    void anObjectThatOnlyALaggingOrCorruptReplicaHasIsFound() throws IOException {
        parent.pushCommits("unrelated", 1);
        Watch.settled(parent, 3);
        git.run("repack", "--quiet", "-a");
        Path packs = parent.via(cluster.node("b")).directory().resolve("objects/pack");
        for (Path file : DurableFiles.list(git.directory().resolve(".git/objects/pack"))) {
            Files.copy(file, packs.resolve(file.getFileName()));
        }

        for (String change : List.of("generation = generation - 1", "state = 'corrupt'")) {
            node.stores().sql("UPDATE replicas SET " + change + " WHERE repository_id = ? AND node = 'b'", parent.id());
            ask(parent)
                    .body("[0].refs", empty())
                    .body("[0].copies.node", contains("b"))
                    .body("[0].copies.status", contains("present"));
        }
    }

    @Test
    @Order(3)
    void aReplicaThatIsAheadIsSearchedAndANodeThatIsDownIsUnknown() {
        git.run("push", "--quiet", parent.url(), "main");
        Watch.settled(parent, 3);
        node.stores().sql("UPDATE replicas SET state = 'ahead' WHERE repository_id = ? AND node = 'b'", parent.id());

        cluster.node("c").kill();

        ask(parent)
                .body("[0].refs.name", hasItem("refs/heads/main"))
                .body("[0].copies.replica", contains("sound", "ahead", "sound"))
                .body("[0].copies.status", contains("present", "present", "unknown"));
        parent.get("/objects/{}/retained-by", "1".repeat(40))
                .body("[0].copies.node", contains("c"))
                .body("[0].copies.status", contains("unknown"));
    }

    /** The steps of docs/erasure.md, each taken only if the item calls for it. */
    private void remedy(JsonNode item) {
        Repo repo = new Repo(node, item.get("repository_id").asLong());
        if (item.get("deleted").asBoolean()) {
            repo.awaitJob(Deletions.purge(repo), "done");
            return;
        }
        for (JsonNode ref : item.get("refs")) {
            String name = ref.get("name").asText();
            git.run("push", "--quiet", "--force", repo.url(), (name.endsWith("/main") ? clean : "") + ":" + name);
        }
        for (JsonNode pin : item.get("pins")) {
            Repo pinning = new Repo(node, pin.get("repository_id").asLong());
            pin.get("owners")
                    .forEach(owner -> pinning.release(owner.get("owner").asText()));
        }
        if (item.get("copies").findValuesAsText("place").contains("pack")) {
            repo.prune(0);
        }
        for (JsonNode copy : item.get("copies")) {
            if (copy.get("place").asText().equals("set_aside")) {
                Path root = cluster.node(copy.get("node").asText()).dataDir().resolve("repositories");
                Unchecked.run(() -> Files.delete(root.resolve(copy.get("path").asText())));
            }
        }
    }

    private ValidatableResponse ask(Repo repo) {
        return repo.get("/objects/{}/retained-by?forks=true", blob).statusCode(200);
    }

    private List<JsonNode> answer(Repo repo) {
        return List.of(ask(repo).extract().as(JsonNode[].class));
    }

    private Repo fork(Repo of) {
        JsonPath fork = of.post("/forks", Map.of("relative_path", "forks/" + UUID.randomUUID() + ".git"))
                .statusCode(201)
                .extract()
                .jsonPath();
        return new Repo(node, fork.getLong("id"));
    }

    /** Random bytes cannot be compressed, so they lie in a pack as they are. */
    private static byte[] secret() {
        byte[] secret = new byte[SECRET_BYTES];
        ThreadLocalRandom.current().nextBytes(secret);
        ByteBuffer.wrap(secret).put("BEGIN SECRET".getBytes(UTF_8));
        return secret;
    }
}
