package dev.holdfast.feature.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a node does for its disk by itself. */
class UpkeepIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.withDefaultBranch(node, "main");

    @Test
    @Tag("slow")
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
    @Tag("slow")
    void aLargePushIsRepackedWithBitmaps() {
        Git git = Git.init(node.token());
        String sha = git.commit("large", "noise", GitExchange.noise(5 << 20));
        git.run("push", repo.url(), "main");

        await().until(() -> hurry("compaction") > 0 || packFiles(".bitmap") == 1);
        await().until(() -> packFiles(".bitmap") == 1 && packFiles(".pack") == 1);

        assertThat(repo.canFetch(sha)).isTrue();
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
    void aPackThatCannotBeReadIsKeptAndWhatItHeldIsNamed() throws IOException {
        String pinned = repo.pushCommits("topic", 1).get(0);
        repo.pin("review", pinned).statusCode(200);
        repo.deleteBranch("topic");
        repo.prune(0);
        Path pack = packFile(".pack");
        Files.writeString(pack, "garbage".repeat(10));

        assertHousekeepingFindsDamage();

        await().untilAsserted(() -> repo.get("/losses").body("[0].pins", equalTo(List.of(pinned))));
        assertThat(repo.directory().resolve("holdfast-damaged"))
                .isDirectoryRecursivelyContaining("glob:**/" + pack.getFileName());
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void aGoodCopyOfAnObjectIsNotDroppedForTheBasesDamagedOne() throws IOException {
        Git git = Git.init(node.token());
        git.commit("large", "noise", GitExchange.noise(1 << 20));
        git.run("push", repo.url(), "main");
        repo.prune(0);
        Path base = packFile(".pack");
        String unrelated = git.run("commit-tree", "-m", "The same file", "main^{tree}");
        assertThat(GitExchange.push(repo, "refs/heads/copy", unrelated)
                        .send(GitExchange.pack(git, unrelated, "--revs"))
                        .answer())
                .contains("ok refs/heads/copy");
        Files.write(base, flipABit(Files.readAllBytes(base)));

        assertHousekeepingFindsDamage();

        await().untilAsserted(() -> repo.get("/replicas").body("[0].state", equalTo("sound")));
        Git.cloneOf(repo.url(), node.token()).run("fsck");
    }

    @Test
    void aPackThatIsGoneIsDamage() throws IOException {
        repo.pushCommits("main", 3);
        Files.delete(packFile(".pack"));

        assertHousekeepingFindsDamage();
        node.api().delete(repo.path("")).statusCode(204);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anIndexThatIsGoneOrHasTheWrongChecksumIsRebuiltFirst(boolean gone) throws IOException {
        String tip = repo.pushCommits("main", 3).get(2);
        Path index = packFile(".idx");
        byte[] content = Files.readAllBytes(index);
        Files.delete(index);
        if (!gone) {
            content[content.length - 1] ^= 1;
            Files.write(index, content);
        }

        repo.prune(0);

        assertThat(node.log()).contains(index.getFileName() + " of repository " + repo.id() + " is damaged or gone");
        assertThat(repo.canFetch(tip)).isTrue();
    }

    private Path packFile(String extension) {
        return repo.directory()
                .resolve("objects/pack")
                .resolve(GitExchange.files(repo).stream()
                        .filter(file -> file.endsWith(extension))
                        .findFirst()
                        .orElseThrow());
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
}
