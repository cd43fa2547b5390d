package dev.holdfast.feature.forks;

import static dev.holdfast.feature.forks.Forks.assertExact;
import static dev.holdfast.feature.forks.Forks.commitNoise;
import static dev.holdfast.feature.forks.Forks.inodes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.feature.authoring.Author;
import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import io.restassured.response.ExtractableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a fork stores and shares on one disk. */
class ForkPacksIT {
    private static final long DAY = 86_400;

    private final Node node = Node.shared();
    private final Repo parent = Repo.create(node);
    private final Git git = Git.init(node.token());

    @BeforeEach
    void pushMain() {
        commitNoise(git, 600);
        push(parent, "main");
    }

    @Test
    @Tag("slow")
    void aForkSharesTheBaseAndTheRestAndWorksWithoutItsParent() throws IOException {
        branch("side", 50);
        git.run("tag", "--annotate", "--message", "One", "v1");
        push(parent, "side", "v1");
        parent.prune(0);
        Repo fork = forkWithoutReading("pack-rest-");
        Repo grandchild = Forks.of(fork);

        assertThat(inodes(ReplicaFile.PACK, parent)).hasSize(2);
        for (ReplicaFile kind :
                List.of(ReplicaFile.PACK, ReplicaFile.INDEX, ReplicaFile.BITMAP, ReplicaFile.COMMIT_GRAPH)) {
            assertThat(inodes(kind, grandchild)).isNotEmpty().isEqualTo(inodes(kind, parent));
        }
        assertThat(node.stores().value(Long.class, "SELECT network_id FROM repositories WHERE id = ?", grandchild.id()))
                .isEqualTo(parent.id());
        for (Repo ancestor : List.of(parent, fork)) {
            Path directory = ancestor.directory();
            node.api().delete(ancestor.path("")).statusCode(204);
            FileUtils.deleteDirectory(directory.toFile());
        }

        assertExact(grandchild);
        String pushed = branch("topic", 1);
        push(grandchild, "topic");
        grandchild.pin("review", pushed).statusCode(200);
        grandchild.post("/merges", merge("side", pushed)).statusCode(200);
        grandchild.verify();
        assertThat(Backups.restore(node, Backups.take(grandchild)).refs()).isEqualTo(grandchild.refs());
        grandchild.prune(0);
        assertExact(grandchild);
    }

    @Test
    void whatOnlyTheParentRetainsIsNotServed() {
        String secret = git.commit("Oops", "secret", UUID.randomUUID().toString());
        String blob = git.run("rev-parse", "HEAD:secret");
        push(parent, "main");
        parent.prune(0);
        Forks.of(parent);
        git.run("reset", "--hard", "HEAD~");
        push(parent, "+main");
        String pinned = pinAside(20);
        String upload = node.api()
                .request()
                .contentType("application/octet-stream")
                .body(GitExchange.noise(20 << 10))
                .post(parent.path("/blobs"))
                .then()
                .statusCode(201)
                .extract()
                .path("sha");

        Repo whileInBase = Forks.of(parent);
        Repo second = Forks.of(parent);
        parent.prune(DAY);
        Repo whileInRest = Forks.of(parent);

        assertThat(inodes(ReplicaFile.PACK, second)).isEqualTo(inodes(ReplicaFile.PACK, whileInBase));
        assertThat(inodes(ReplicaFile.BITMAP, whileInRest)).hasSize(1).isEqualTo(inodes(ReplicaFile.BITMAP, parent));
        for (Repo fork : List.of(whileInBase, whileInRest)) {
            assertExact(fork);
            for (String commit : List.of(secret, pinned)) {
                assertThat(fork.canFetch(commit)).isFalse();
                Stream.of("/commits/" + commit, "/commits/" + commit + "/files/secret")
                        .forEach(read -> fork.get(read).statusCode(404));
            }
            Stream.of(blob, upload).forEach(sha -> fork.get("/blobs/" + sha).statusCode(404));
        }
        Stream.of(blob, upload).forEach(sha -> parent.get("/blobs/" + sha).statusCode(200));
    }

    @Test
    @Tag("slow")
    void aThinPacksForeignBaseStaysBehind() {
        byte[] content = GitExchange.noise(50 << 10);
        git.run("checkout", "--quiet", "-b", "secret");
        String secret = git.commit("Oops", "file", content);
        String base = git.run("rev-parse", "HEAD:file");
        push(parent, "secret");
        git.run("checkout", "--quiet", "-b", "clean", "main");
        content[0]++;
        String clean = git.commit("Clean", "file", content);
        // A line with a minus offers that commit's files as bases for deltas.
        String objects = "-" + secret + "\n" + git.run("rev-list", "--objects", "main..clean");
        try (GitExchange push = GitExchange.push(parent, "refs/heads/clean", clean)) {
            assertThat(push.send(GitExchange.pack(git, objects)).answer()).contains("ok refs/heads/clean");
        }
        push(parent, ":secret");
        assertThat(Forks.stored(parent)).filteredOn(base::equals).hasSize(2);

        Repo fork = Forks.of(parent);

        assertThat(Forks.stored(fork)).contains(clean).doesNotContain(base);
        assertExact(fork);
    }

    @Test
    @Tag("slow")
    void fiftyForksAtOnceAddLessThanOneCopy() {
        branch("side", 300);
        push(parent, "side");
        pinAside(50);
        parent.prune(0);
        long one = Forks.bytesOnDisk(List.of(parent));
        parent.patch(Map.of("quota_bytes", one + (100 << 10))).statusCode(200);

        List<Repo> network = new ArrayList<>(List.of(parent));
        ExecutorService clients = Executors.newFixedThreadPool(50);
        Stream.generate(() -> CompletableFuture.supplyAsync(() -> Forks.of(parent), clients))
                .limit(50)
                .toList()
                .forEach(fork -> network.add(fork.join()));
        clients.shutdown();

        assertThat(Forks.bytesOnDisk(network) - one).isLessThan(one / 2);
        assertExact(network.get(50));
        assertThat(Forks.bytesOnDisk(List.of(parent))).isEqualTo(one);
        git.commit("Within the quota");
        push(parent, "HEAD:refs/heads/later");
    }

    @Test
    @Tag("slow")
    void aBranchThatIsRewrittenBetweenForksKeepsNoOtherFromBeingShared() {
        branch("stable", 300);
        push(parent, "stable");
        pinAside(1);
        parent.prune(0);
        List<Repo> forks = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            String review = branch("review" + i, 4);
            push(parent, "+HEAD:refs/heads/review");
            parent.pin("review", review).statusCode(200);
            forks.add(Forks.of(parent));
        }

        assertThat(Forks.bytesOnDisk(forks))
                .as("the base, and the stable branch twice")
                .isLessThan(1300 << 10);
        assertExact(forks.get(3));
        forks.get(0).prune(0);
        assertThat(Forks.bytesOnDisk(forks)).as("after housekeeping, only once").isLessThan(1000 << 10);
    }

    @Test
    @Tag("slow")
    void ofTooManyPacksEightAreSharedAndTheOthersAreCopiedOnce() {
        for (int i = 0; i < 16; i++) {
            commitNoise(git, 2);
            push(parent, "main");
        }

        Repo first = Forks.of(parent);
        Repo second = Forks.of(parent);

        assertThat(inodes(ReplicaFile.PACK, second)).hasSize(9).isEqualTo(inodes(ReplicaFile.PACK, first));
        assertExact(second);
    }

    @Test
    @Tag("slow")
    void aSmallPackIsCopied() {
        git.commit("Small");
        push(parent, "main");

        Repo fork = Forks.of(parent);

        assertThat(inodes(ReplicaFile.PACK, fork))
                .hasSize(2)
                .filteredOn(inodes(ReplicaFile.PACK, parent)::contains)
                .hasSize(1);
    }

    @Test
    @Tag("slow")
    void forksStayExactAsTheParentChanges() {
        Random random = new Random(1);
        List<String> commits = new ArrayList<>(List.of(git.run("rev-parse", "HEAD")));
        for (int step = 0; step < 12; step++) {
            git.run("checkout", "--quiet", "--detach", commits.get(commits.size() - 1 - random.nextInt(1 + step / 3)));
            commits.add(commitNoise(git, random.nextInt(3) * 8));
            String ref = List.of("heads/main", "heads/side", "heads/other", "tags/v" + step, "other/" + step)
                    .get(random.nextInt(5));
            push(parent, "+HEAD:refs/" + ref);
            if (step % 4 == 2) {
                parent.prune(step == 6 ? DAY : 0);
            }
            assertExact(Forks.of(parent));
        }
    }

    @Test
    @Tag("slow")
    void aForcePushAndAPruneNeverBreakAFork() {
        CompletableFuture<Void> churn = CompletableFuture.runAsync(() -> {
            for (int round = 0; round < 4; round++) {
                git.run("checkout", "--quiet", "--orphan", "round" + round);
                git.commit("Start over");
                push(parent, "+HEAD:main");
                parent.prune(0);
            }
        });
        Map<Set<String>, Repo> byContent = new HashMap<>();
        while (!churn.isDone()) {
            ExtractableResponse<?> answer = parent.post("/forks", Forks.body()).extract();
            assertThat(answer.statusCode()).isIn(201, 503);
            if (answer.statusCode() == 201) {
                Repo fork = new Repo(node, answer.jsonPath().getLong("id"));
                Set<String> content = new HashSet<>(Forks.stored(fork));
                content.add(OnDisk.refs(fork.directory()).toString());
                byContent.put(content, fork);
            }
        }
        churn.join();

        assertThat(byContent.values()).isNotEmpty().allSatisfy(Forks::assertExact);
    }

    @Test
    @Tag("slow")
    void filesAreCopiedWhereTheyCannotBeLinked() throws IOException {
        Path memory = Path.of("/dev/shm");
        assumeTrue(Files.isWritable(memory) && !Files.getFileStore(memory).equals(Files.getFileStore(node.dataDir())));
        branch("side", 50);
        push(parent, "side");
        pinAside(1);
        parent.prune(0);
        Path directory = parent.directory();
        Path aside = Leftovers.directory("aside").resolve("replica");
        Path otherMount = Files.createTempDirectory(memory, "holdfast-test");
        FileUtils.copyDirectory(directory.toFile(), otherMount.toFile());
        Files.move(directory, aside);
        Files.createSymbolicLink(directory, otherMount);
        try {
            Repo fork = Forks.of(parent);

            for (ReplicaFile kind : List.of(ReplicaFile.PACK, ReplicaFile.BITMAP, ReplicaFile.COMMIT_GRAPH)) {
                assertThat(inodes(kind, fork)).isNotEmpty().doesNotContainAnyElementsOf(inodes(kind, parent));
            }
            assertThat(inodes(ReplicaFile.PACK, parent)).hasSize(2);
            assertExact(fork);
            fork.verify();
        } finally {
            Files.delete(directory);
            Files.move(aside, directory);
            FileUtils.deleteDirectory(otherMount.toFile());
        }
    }

    @Test
    @Tag("slow")
    void refsBeyondOneChunkAreAllThere() throws IOException {
        String tip = git.run("rev-parse", "HEAD");
        try (Wire wire = new Wire(node)) {
            for (int batch = 0; batch < 6; batch++) {
                List<?> updates = IntStream.range(1000 * batch, 1000 * (batch + 1))
                        .mapToObj(i -> Map.of("name", "refs/tags/" + i, "new_sha", tip))
                        .toList();
                wire.call("POST", parent.path("/ref-transactions"), Map.of("updates", updates))
                        .expect(200);
            }
        }

        Repo fork = Forks.of(parent);

        assertThat(fork.refs()).hasSize(6001).isEqualTo(parent.refs());
        assertThat(node.stores().value(Long.class, "SELECT count(*) FROM refs WHERE repository_id = ?", fork.id()))
                .isEqualTo(6001);
    }

    @Test
    @Tag("slow")
    void writesAcrossForksCopyOnlyWhatIsMissingOnce() {
        branch("side", 20);
        push(parent, "side");
        Repo fork = Forks.of(parent);
        List<String> line = Stream.generate(() -> commitNoise(git, 20)).limit(4).toList();
        push(fork, "side");
        git.run("reset", "--hard", line.get(0) + "~");
        git.commit("The parent moves on");
        push(parent, "side");
        List<String> before = Forks.stored(parent);

        for (String sha : List.of(line.get(0), line.get(1), line.get(1))) {
            Map<String, ?> pin = Map.of(
                    "repositories", List.of(Map.of("id", parent.id())),
                    "shas", List.of(sha),
                    "from_repository_id", fork.id());
            node.api().post("/keep-around", pin).statusCode(200);
            parent.awaitPin(sha, "kept");
        }
        parent.post("/merges", Author.with(merge("main", line.get(2)), "source_repository_id", fork.id()))
                .statusCode(200);
        List<?> updates = List.of(Map.of("name", "refs/heads/theirs", "new_sha", line.get(3)));
        parent.post("/ref-transactions", Map.of("updates", updates, "from_repository_id", fork.id()))
                .statusCode(200);

        List<String> added = Forks.stored(parent);
        before.forEach(added::remove);
        assertThat(added).containsAll(line).doesNotHaveDuplicates().doesNotContainAnyElementsOf(before);
    }

    /** A fork that read the pack would meet the damage that it has meanwhile. */
    private Repo forkWithoutReading(String prefix) throws IOException {
        Path pack = ReplicaFile.PACK.in(parent.directory()).stream()
                .filter(file -> file.getFileName().toString().startsWith(prefix))
                .findFirst()
                .orElseThrow();
        byte[] good = Files.readAllBytes(pack);
        byte[] bad = good.clone();
        bad[bad.length / 2] ^= 1;
        Files.write(pack, bad, StandardOpenOption.WRITE);
        Repo fork = Forks.of(parent);
        Files.write(pack, good, StandardOpenOption.WRITE);
        return fork;
    }

    /** Starts a branch at {@code main}, with one commit. */
    private String branch(String name, int kibibytes) {
        git.run("checkout", "--quiet", "-b", name, "main");
        return commitNoise(git, kibibytes);
    }

    /** Makes a commit that only a pin keeps in the parent. */
    private String pinAside(int kibibytes) {
        String sha = branch("pinned", kibibytes);
        push(parent, "pinned");
        parent.pin("review", sha).statusCode(200);
        push(parent, ":pinned");
        return sha;
    }

    private void push(Repo to, String... refspecs) {
        git.run(Stream.concat(Stream.of("push", "--quiet", to.url()), Stream.of(refspecs))
                .toArray(String[]::new));
    }

    private static Map<String, ?> merge(String target, String source) {
        return Map.of("target", target, "source", source, "author", Author.ADA);
    }
}
