package dev.holdfast.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.transport.GitExchange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a node does for its disk by itself. */
class UpkeepIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);

    @Test
    void manySmallPacksAreMergedAndNothingIsLost() {
        Git git = Git.init(node.token());
        List<String> shas = git.commits("main", 34);
        List<String> others = git.commits("other", 1);
        git.run("push", repo.url(), "other");
        repo.deleteBranch("other");
        shas.forEach(sha -> git.run("push", repo.url(), sha + ":refs/heads/main"));

        await().until(() -> packFiles(".pack") < 10);

        assertThat(List.of(shas.get(33), others.get(0))).allMatch(repo::canFetch);
    }

    @Test
    void aLargePushIsRepackedWithBitmaps() {
        Git git = Git.init(node.token());
        String sha = git.commit("large", "noise", GitExchange.noise(5 << 20));
        git.run("push", repo.url(), "main");

        await().until(() -> hurry("compaction") > 0 || packFiles(".bitmap") == 1);
        await().until(() -> packFiles(".bitmap") == 1 && packFiles(".pack") == 1);

        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void aSmallChangeToAFileStaysADeltaThroughEveryKindOfHousekeeping() {
        Git git = Git.init(node.token());
        byte[] text = GitExchange.noise(100_000);
        git.commits("history", 100);
        git.commit("large", "noise", GitExchange.noise(2 << 20));
        git.commit("first", "text", text);
        git.run("push", repo.url(), "main", "history");
        repo.prune(0);
        long before = packBytes();
        git.commit("second", "text", Arrays.copyOf(text, text.length + 1));
        git.run("push", repo.url(), "main");

        repo.prune(0);
        assertThat(packFiles(".pack")).isEqualTo(2);
        repo.deleteBranch("history");
        repo.prune(0);

        assertThat(packBytes()).isLessThan(before + 10_000);
    }

    @Test
    void aDeletedRepositorysFilesGoAfterADay() {
        repo.pushCommits("main", 1);
        Path directory = repo.directory();
        node.api().delete(repo.path("")).statusCode(204);
        assertThat(node.stores()
                        .value(
                                Boolean.class,
                                "SELECT remove_at > now() + interval '23 hours' FROM tombstones WHERE repository_id = ?",
                                repo.id()))
                .isTrue();
        assertThat(directory).isNotEmptyDirectory();

        passTheDay();

        assertThat(directory).doesNotExist();
    }

    @Test
    void aDirectoryWithAnotherStampIsLeftAlone() throws IOException {
        Path stamp = repo.directory().resolve("holdfast-replica");
        node.api().delete(repo.path("")).statusCode(204);
        Files.write(stamp, Files.readAllBytes(Repo.create(node).directory().resolve("holdfast-replica")));

        passTheDay();

        assertThat(stamp).exists();
        assertThat(node.log()).contains("is not what repository " + repo.id() + " left behind");
    }

    @Test
    void aPackThatCannotBeReadIsNotPruned() throws IOException {
        String pinned = repo.pushCommits("topic", 1).get(0);
        repo.pin("review", pinned).statusCode(200);
        repo.deleteBranch("topic");
        repo.prune(0);
        List<String> files = GitExchange.files(repo);
        Path pack = repo.directory()
                .resolve("objects/pack")
                .resolve(files.stream()
                        .filter(name -> name.endsWith(".pack"))
                        .findFirst()
                        .orElseThrow());
        Files.writeString(pack, "garbage".repeat(10));

        assertHousekeepingFindsDamage();

        assertThat(GitExchange.files(repo)).containsAll(files);
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void damageToAMainPackThatCouldStayIsNoticed() {
        Git git = Git.init(node.token());
        git.commit("large", "noise", GitExchange.noise(1 << 20));
        git.run("push", repo.url(), "main");
        repo.prune(0);

        try (Faults.Fault damaged = Faults.damagedPacks(repo, UpkeepIT::flipABit)) {
            assertHousekeepingFindsDamage();
        }
        node.api().delete(repo.path("")).statusCode(204);
    }

    @ParameterizedTest
    @CsvSource({".idx, true", ".pack, true", ".idx, false"})
    void aFileOfAPackThatIsLostOrHasTheWrongChecksumIsDamage(String extension, boolean lost) throws IOException {
        repo.pushCommits("main", 3);
        String name = GitExchange.files(repo).stream()
                .filter(file -> file.endsWith(extension))
                .findFirst()
                .orElseThrow();
        Path file = repo.directory().resolve("objects/pack").resolve(name);
        byte[] content = Files.readAllBytes(file);
        Files.delete(file);
        if (!lost) {
            content[content.length - 1] ^= 1;
            Files.write(file, content);
        }

        assertHousekeepingFindsDamage();

        node.api().delete(repo.path("")).statusCode(204);
    }

    private void assertHousekeepingFindsDamage() {
        long job = repo.post("/housekeeping", Map.of("grace_seconds", 0))
                .extract()
                .jsonPath()
                .getLong("id");
        await().untilAsserted(() -> node.api().get("/jobs/" + job).body("reason", equalTo("corrupt")));
    }

    private static byte[] flipABit(byte[] pack) {
        pack[pack.length / 2] ^= 1;
        return pack;
    }

    private void passTheDay() {
        node.stores().sql("UPDATE tombstones SET remove_at = now() WHERE repository_id = ?", repo.id());
        hurry("removal");
        await().until(() -> node.stores()
                .sql("SELECT node FROM tombstones WHERE repository_id = ?", repo.id())
                .isEmpty());
    }

    /** Makes the repository's waiting jobs of this kind due, and counts them. */
    private int hurry(String kind) {
        return node.stores()
                .sql(
                        "UPDATE jobs SET run_at = now() WHERE repository_id = ? AND kind = ? AND state = 'pending' RETURNING id",
                        repo.id(),
                        kind)
                .size();
    }

    private long packFiles(String extension) {
        return GitExchange.files(repo).stream()
                .filter(name -> name.endsWith(extension))
                .count();
    }

    private long packBytes() {
        return GitExchange.files(repo).stream()
                .filter(name -> name.endsWith(".pack"))
                .mapToLong(name -> repo.directory()
                        .resolve("objects/pack")
                        .resolve(name)
                        .toFile()
                        .length())
                .sum();
    }
}
