package dev.holdfast.feature.deletion;

import static dev.holdfast.feature.deletion.Deletions.adopt;
import static dev.holdfast.feature.deletion.Deletions.copyBeside;
import static dev.holdfast.feature.deletion.Deletions.delete;
import static dev.holdfast.feature.deletion.Deletions.field;
import static dev.holdfast.feature.deletion.Deletions.id;
import static dev.holdfast.feature.deletion.Deletions.mode;
import static dev.holdfast.feature.deletion.Deletions.pinFromFork;
import static dev.holdfast.feature.deletion.Deletions.purge;
import static dev.holdfast.feature.deletion.Deletions.tablesWithRows;
import static dev.holdfast.feature.deletion.Deletions.undelete;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.not;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.feature.git.SlowDownload;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Purging, on one node. */
class PurgeIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);

    @Test
    void whenTheJobIsDoneNothingIsLeft() {
        repo.pin("review", repo.pushCommits("main", 1).get(0)).statusCode(200);
        Path directory = repo.directory();
        String name = field(repo, "relative_path");

        long job = id(api.delete("/repositories?purge=true&relative_path={}", name)
                .statusCode(202)
                .body("kind", equalTo("purge")));

        problem(undelete(repo), 404, "repository_not_found").body("detail", containsString("purged"));
        repo.awaitJob(job, "done");
        assertThat(directory).doesNotExist();
        assertThat(tablesWithRows(repo)).isEmpty();
        assertThat(purge(repo)).isEqualTo(job);
    }

    @Test
    void aDeletedRepositoryCanBePurgedAndAnUnknownOneCannot() {
        Path directory = repo.directory();
        invalid(api.delete(repo.path("?purge=yes")), "purge");
        api.request()
                .header("If-Match", "\"0-0\"")
                .delete(repo.path("?purge=true"))
                .then()
                .statusCode(412);
        api.delete(repo.path("?purge=false")).statusCode(204);

        repo.awaitJob(purge(repo), "done");

        assertThat(directory).doesNotExist();
        problem(api.delete("/repositories/{}?purge=true", 1L << 40), 404, "repository_not_found");
    }

    @Test
    @Tag("slow")
    void theCommitsOfOtherRepositoriesPendingPinsAreHandedOverFirst() {
        Repo target = Repo.create(node);
        String sha = repo.pushCommits("topic", 2).get(1);
        Path directory = repo.directory();
        pinFromFork(target, repo, sha);

        repo.awaitJob(purge(repo), "done");

        assertThat(directory).doesNotExist();
        mode(target, "retry");
        target.awaitPin(sha, "kept");
        assertThat(target.canFetch(sha)).isTrue();
    }

    @Test
    @Tag("slow")
    void aRunningTransferEndsFirst() {
        byte[] content = new byte[24 << 20];
        Git git = Git.init(node.token());
        String sha = git.commit("large", "zeros", content);
        git.run("push", "--quiet", repo.url(), "main");
        Path directory = repo.directory();
        String postponed =
                "SELECT FROM jobs WHERE repository_id = ? AND kind = 'removal' AND state = 'pending' AND run_at > now()";

        try (SlowDownload download = SlowDownload.file(repo, sha, "zeros")) {
            long job = purge(repo);

            await().until(() -> !node.stores().sql(postponed, repo.id()).isEmpty());
            assertThat(directory).isNotEmptyDirectory();
            assertThat(download.finish().length).isEqualTo(content.length);
            repo.awaitJob(job, "done");
        }
        assertThat(directory).doesNotExist();
    }

    @Test
    @Tag("slow")
    void whatIsProvablyTheRepositorysGoesAndTheRestIsNamed() throws IOException {
        repo.pushCommits("main", 1);
        Path directory = repo.directory();
        Path stamped = copyBeside(directory, "stamped");
        Path unstamped = copyBeside(directory, "unstamped");
        Path unproven = copyBeside(directory, "unproven");
        Files.delete(unstamped.resolve(Stamp.FILE));
        Files.delete(unproven.resolve(Stamp.FILE));
        Files.delete(unproven.resolve("holdfast-packs"));
        delete(repo);
        Stamp last = Stamp.read(directory).orElseThrow();
        last.at(last.version().next(), 0).write(directory);

        long job = purge(repo);

        await().untilAsserted(() -> api.get("/jobs/" + job)
                .body("last_error", containsString(unproven.getFileName().toString()))
                .body("state", not("done")));
        assertThat(Stream.of(directory, stamped, unstamped)).noneMatch(Files::exists);
        assertThat(unproven).isNotEmptyDirectory();
        DurableFiles.deleteTree(unproven);
        assertThat(purge(repo)).isEqualTo(job);
        repo.awaitJob(job, "done");
    }

    @Test
    @Tag("slow")
    void theTreeThatAnAdoptedRepositoryCameInStays() throws IOException {
        String path = "tree-" + UUID.randomUUID() + "/group/app.git";
        Path directory = node.dataDir().resolve("repositories").resolve(path);
        Git git = Git.init(node.token());
        git.commit("First");
        Files.createDirectories(directory);
        git.run("clone", "--quiet", "--bare", "--no-hardlinks", "--template=", ".", directory.toString());
        Repo adopted = adopt(node, path);

        adopted.awaitJob(purge(adopted), "done");

        assertThat(directory.getParent()).isEmptyDirectory();
    }

    @Test
    @Tag("slow")
    void aRepositoryThatWasDeletedBeforeTheUpgradeCanBePurgedButNotUndeleted() throws IOException {
        Path directory = repo.directory();
        String name = field(repo, "relative_path");
        delete(repo);
        String migration = Files.readString(Path.of("src/main/resources/db/migration/V27__undelete_and_purge.sql"));
        node.stores().sql("DELETE FROM deleted_repositories WHERE id = ?", repo.id());

        node.stores().sql(migration.substring(migration.indexOf("INSERT INTO deleted_repositories")));

        String removeAt =
                api.get("/repositories?deleted=true&prefix={}", name).extract().path("[0].remove_at");
        assertThat(Instant.parse(removeAt)).isAfter(Instant.now().plus(Duration.ofHours(23)));
        problem(undelete(repo), 404, "repository_not_found");
        repo.awaitJob(purge(repo), "done");
        assertThat(directory).doesNotExist();
    }
}
