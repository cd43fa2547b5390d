package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Intact files in the wrong place are damage too. Holdfast mends what it can prove to be its own, and touches nothing else. */
class StrangersFilesIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.withDefaultBranch(node, "main");

    @AfterEach
    void delete() {
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void aRepositoryWithTheSameBranchInTheReplicasPlaceIsNotTakenForTheReplica() throws IOException {
        repo.pushCommits("main", 1);
        Path directory = repo.directory();
        Git stranger = Git.init(node.token(), "--bare");
        String tip = stranger.commits("main", 1).get(0);
        FileUtils.delete(directory.toFile(), FileUtils.RECURSIVE);
        stranger.run("clone", "--quiet", "--bare", "--no-local", ".", directory.toString());

        Api.problem(repo.get("/commits/{}", tip), 500, "corrupt");

        assertThat(directory.resolve("holdfast-replica")).doesNotExist();
        assertThat(OnDisk.refs(directory)).containsEntry("refs/heads/main", tip);
    }

    /** A replica of an earlier release has no list of packs, and so no record of which index is whose. */
    @Test
    void anotherPacksIndexCostsNothingEvenWithoutTheListOfPacks() throws IOException {
        List<String> commits = repo.pushCommits("main", 3);
        String tip = commits.get(2);
        Git.cloneOf(repo.url(), node.token()).run("push", "--force", "origin", commits.get(1) + ":main");
        Repo other = Repo.create(node);
        other.pushCommits("main", 3);
        Files.copy(
                PackDirectory.of(other).only(".idx"),
                PackDirectory.of(repo).only(".idx"),
                StandardCopyOption.REPLACE_EXISTING);
        Files.delete(repo.directory().resolve("holdfast-packs"));
        BitRot.dropCaches(repo);

        repo.verify();

        repo.get("/commits/{}", tip).statusCode(200);
        repo.get("/commits/{}", commits.get(0)).statusCode(200);

        repo.get("/losses").body("size()", equalTo(0));
        repo.pin("review", tip).body("results[0].outcome", equalTo("written"));
    }

    @Test
    void aCommitThatIsLostWithItsPackDoesNotPassForAbsent() throws IOException {
        String lost = repo.pushCommits("topic", 3).get(2);
        repo.deleteBranch("topic");
        Repo other = Repo.create(node);
        other.pushCommits("main", 3);
        Files.copy(
                PackDirectory.of(other).only(".pack"),
                PackDirectory.of(repo).only(".pack"),
                StandardCopyOption.REPLACE_EXISTING);
        Files.delete(repo.directory().resolve("holdfast-packs"));
        BitRot.dropCaches(repo);

        Api.problem(repo.get("/commits/{}", lost), 500, "corrupt");
    }

    @Test
    void anotherPackIsNeverServedEvenWithoutTheListOfPacks() throws IOException {
        repo.pushCommits("topic", 3);
        repo.deleteBranch("topic");
        Repo other = Repo.create(node);
        String foreign = other.pushCommits("main", 3).get(2);
        Files.copy(
                PackDirectory.of(other).only(".pack"),
                PackDirectory.of(repo).only(".pack"),
                StandardCopyOption.REPLACE_EXISTING);
        Path index = PackDirectory.of(repo).only(".idx");
        byte[] account = Files.readAllBytes(index);
        Files.delete(repo.directory().resolve("holdfast-packs"));
        BitRot.dropCaches(repo);

        Api.problem(repo.get("/commits/{}", foreign), 500, "corrupt");
        repo.verify();

        repo.get("/commits/{}", foreign).statusCode(404);
        assertThat(repo.canFetch(foreign)).isFalse();

        try (Stream<Path> kept = Files.walk(repo.directory().resolve("holdfast-damaged"))) {
            assertThat(kept.filter(Files::isRegularFile))
                    .hasSize(2)
                    .anySatisfy(file -> assertThat(file).hasBinaryContent(account));
        }
    }
}
