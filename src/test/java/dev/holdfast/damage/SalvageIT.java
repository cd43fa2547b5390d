package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A single node has no good copy to take. It says exactly what is lost, serves the rest, and deletes nothing. */
class SalvageIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(node.token());

    private String sound;
    private String spoiled;
    private String file;

    /** One pack holds both branches. Nearly all of it is one file of the second, so its middle lies in that file. */
    @BeforeEach
    void pushTwoBranches() {
        sound = git.commit("sound", "text", "readable\n");
        git.run("checkout", "--quiet", "-b", "topic");
        spoiled = git.commit("spoiled", "noise", GitExchange.noise(64 * 1024));
        file = git.run("rev-parse", "topic:noise");
        git.run("push", "--quiet", repo.url(), "main", "topic");
    }

    @AfterEach
    void delete() {
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void itNamesTheLostFileAndWhatNeedsItAndIsWholeAgainWithAPackFromAClone() throws IOException {
        repo.pin("review", sound, spoiled).statusCode(200);
        OnDisk.awaitCurrent(repo);
        BitRot.flipMiddle(PackDirectory.of(repo).only(".pack"));
        BitRot.dropCaches(repo);

        Api.problem(repo.get("/commits/{}/files/noise", spoiled), 500, "corrupt");

        await().untilAsserted(() -> repo.get("/losses")
                .body("node", equalTo(List.of("local")))
                .body("[0].objects", equalTo(List.of(file)))
                .body("[0].refs", equalTo(List.of("refs/heads/topic")))
                .body("[0].pins", equalTo(List.of(spoiled))));
        Git.cloneOf(repo.url(), node.token(), "--single-branch").run("fsck");
        repo.get("/commits/{}/files/text", spoiled).statusCode(200).body(equalTo("readable\n"));
        Api.problem(repo.get("/commits/{}", "1".repeat(40)), 500, "corrupt");
        repo.pin("review", "1".repeat(40)).body("results[0].reason", equalTo("corrupt"));

        Files.write(repo.directory().resolve("objects/pack/pack-rescue.pack"), GitExchange.pack(git, file));
        repo.verify();

        repo.get("/losses").body("size()", equalTo(0));
        Git.cloneOf(repo.url(), node.token()).run("fsck");
        repo.pushCommits("after", 1);
        repo.prune(0);
    }

    @Test
    void aPackThatIsSetAsideWhileAnOperatorStillWritesItIsUsedAllTheSame() throws IOException {
        BitRot.flipMiddle(PackDirectory.of(repo).only(".pack"));
        Path rescue = repo.directory().resolve("objects/pack/pack-rescue.pack");
        byte[] pack = GitExchange.pack(git, file);

        try (OutputStream out = Files.newOutputStream(rescue)) {
            out.write(pack, 0, 100);
            repo.post("/verify", Map.of()).statusCode(202);
            await().untilAsserted(() -> repo.get("/losses").body("[0].objects", equalTo(List.of(file))));
            assertThat(rescue).doesNotExist();
            out.write(pack, 100, pack.length - 100);
        }
        repo.verify();

        repo.get("/losses").body("size()", equalTo(0));
        Git.cloneOf(repo.url(), node.token()).run("fsck");
    }

    @Test
    void aLongListOfLossesIsPaged() {
        List<Map<String, String>> updates = IntStream.range(0, 10_000)
                .mapToObj(i -> Map.of("name", "refs/tags/" + i, "new_sha", spoiled))
                .toList();
        for (int start = 0; start < updates.size(); start += 1000) {
            repo.post("/ref-transactions", Map.of("updates", updates.subList(start, start + 1000)))
                    .statusCode(200);
        }
        BitRot.flipMiddle(PackDirectory.of(repo).only(".pack"));

        Api.problem(repo.get("/commits/{}/files/noise", spoiled), 500, "corrupt");

        await().untilAsserted(() -> repo.get("/losses").body("ref_count", equalTo(List.of(10_001))));
        assertThat(node.api().list(repo.path("/losses")))
                .extracting(page -> ((List<?>) page.get("refs")).size())
                .containsExactly(10_000, 1);
    }

    @Test
    void ifOnlyWhatIsUnreachableIsLostItIsSoundAgainAndItsStoreClosed() {
        repo.deleteBranch("topic");
        Path pack = PackDirectory.of(repo).only(".pack");
        BitRot.flipMiddle(pack);

        repo.verify();

        repo.pin("review", spoiled).body("results[0].outcome", equalTo("commit_missing"));
        repo.pin("review", sound).body("results[0].outcome", equalTo("written"));
        assertThat(repo.directory().resolve("holdfast-damaged"))
                .isDirectoryRecursivelyContaining("glob:**/" + pack.getFileName());
    }

    @Test
    void aPackThatVanishesWithItsIndexDoesNotPassForAbsence() throws IOException {
        List<Path> first = List.of(
                PackDirectory.of(repo).only(".pack"), PackDirectory.of(repo).only(".idx"));
        git.commit("later");
        git.run("push", "--quiet", repo.url(), "topic", "topic:main");
        for (Path part : first) {
            Files.delete(part);
        }
        BitRot.dropCaches(repo);

        Api.problem(repo.get("/commits/{}", sound), 500, "corrupt");
    }
}
