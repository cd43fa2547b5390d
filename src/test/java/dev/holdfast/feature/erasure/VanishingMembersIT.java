package dev.holdfast.feature.erasure;

import static dev.holdfast.feature.deletion.Deletions.awaitBlocked;
import static dev.holdfast.feature.deletion.Deletions.awaitNoRows;
import static dev.holdfast.feature.deletion.Deletions.copyBeside;
import static dev.holdfast.feature.deletion.Deletions.delete;
import static dev.holdfast.feature.deletion.Deletions.id;
import static dev.holdfast.feature.deletion.Deletions.passTheDay;
import static dev.holdfast.feature.deletion.Deletions.purge;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.feature.deletion.Deletions;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A member stays in its network's answer for as long as a disk may have something of it, however it came to an end. */
@Tag("slow")
class VanishingMembersIT {
    private final Node node = Node.shared();
    private final Repo parent = Repo.create(node);
    private final Git git = Git.init(node.token());
    private final String leak = git.commit("leak", "secret", UUID.randomUUID().toString());

    @BeforeEach
    void leak() {
        git.run("push", "--quiet", parent.url(), "main");
    }

    @Test
    void aNetworkIsFoundByItsFirstRepositoryEvenWhenThatIsPurged() {
        Repo fork = fork();

        parent.awaitJob(purge(parent), "done");

        ask(parent).body("repository_id", contains((int) fork.id()));
        ask(fork).body("repository_id", contains((int) fork.id()));
        problem(parent.get("/objects/{}/retained-by", leak), 404, "repository_not_found");
        fork.awaitJob(purge(fork), "done");
        problem(parent.get("/objects/{}/retained-by?forks=true", leak), 404, "repository_not_found");
    }

    @Test
    void whatADeleteLeavesBehindIsListedUntilItIsPurged() throws IOException {
        Repo repaired = fork();
        Repo unstamped = fork();
        Repo clean = fork();
        Path damaged = copyBeside(repaired.directory(), "1");
        Path directory = unstamped.directory();
        Stream.of(repaired, unstamped, clean).forEach(Deletions::delete);
        Files.delete(directory.resolve(Stamp.FILE));

        Stream.of(repaired, unstamped).forEach(Deletions::passTheDay);
        String tombstones = "SELECT FROM tombstones WHERE repository_id IN (?, ?)";
        await().until(() ->
                node.stores().sql(tombstones, repaired.id(), unstamped.id()).isEmpty());
        passTheDay(clean);
        awaitNoRows(clean);

        ask(parent)
                .body("repository_id", contains((int) parent.id(), (int) repaired.id(), (int) unstamped.id()))
                .body("deleted", contains(false, true, true));
        List.of(purge(repaired), purge(unstamped)).forEach(job -> parent.awaitJob(job, "done"));
        assertThat(Stream.of(damaged, directory)).noneMatch(Files::exists);
        Stream.of(repaired, unstamped).forEach(Deletions::awaitNoRows);
    }

    @Test
    void aForkThatIsNeverFinishedIsListedAndCanBePurged() throws SQLException {
        String name = UUID.randomUUID() + ".git";
        Repo namesake = Repo.create(node);
        try (Connection connection = node.stores().connect();
                Statement statement = connection.createStatement()) {
            // The fork is held up after its directory was built, and then loses its name.
            connection.setAutoCommit(false);
            statement.execute("UPDATE repositories SET relative_path = '" + name + "' WHERE id = " + namesake.id());
            CompletableFuture<ValidatableResponse> forking = inThread(() -> fork(name));
            awaitBlocked(node, "%INSERT INTO repositories%");

            int id =
                    ask(parent).body("deleted", contains(false, true)).extract().path("[1].repository_id");
            CompletableFuture<Long> purging = inThread(() -> purge(new Repo(node, id)));
            awaitBlocked(node, "%FROM deleted_repositories%FOR UPDATE");
            connection.commit();

            forking.join().statusCode(409);
            parent.awaitJob(purging.join(), "done");
            ask(parent).body("deleted", contains(false));
            assertThat(node.dataDir().resolve("repositories").resolve(Repository.replicaPath(new RepositoryId(id))))
                    .doesNotExist();
        }
    }

    @Test
    void aCopyInTheScratchDirectoryAndAnotherRepositoryAtItsPathAreNamedAsSuch() throws IOException {
        Path directory = parent.directory();
        Path work = Files.createDirectories(node.dataDir().resolve("repositories/.holdfast/tmp/" + UUID.randomUUID()));
        Files.move(copyBeside(directory, "1"), work.resolve("replica"));
        delete(parent);
        Stamp.read(Repo.create(node).directory()).orElseThrow().write(directory);

        ask(parent).body("[0].copies.place", contains("temporary", "foreign"));

        DurableFiles.deleteTree(work);
    }

    private static <T> CompletableFuture<T> inThread(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, work -> new Thread(work).start());
    }

    private Repo fork() {
        return new Repo(node, id(fork(UUID.randomUUID() + ".git").statusCode(201)));
    }

    private ValidatableResponse fork(String name) {
        return parent.post("/forks", Map.of("relative_path", name));
    }

    private ValidatableResponse ask(Repo repo) {
        return repo.get("/objects/{}/retained-by?forks=true", leak).statusCode(200);
    }
}
