package dev.holdfast.feature.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CrawlerIT {
    private final Node node = Node.shared();

    @Test
    void whatTheCatalogDoesNotKnowIsListedAPageAtATime() throws IOException {
        String top = "untracked-" + UUID.randomUUID() + "/";
        Stream.of("a/x.git", "a-b.git", "b/c/d.git").forEach(path -> Foreign.at(node, top + path));
        Foreign.at(node, top + "adopted.git").adopt();
        Path root = node.dataDir().resolve("repositories");
        Files.writeString(Files.createDirectories(root.resolve(top + "junk")).resolve("notes.txt"), "mine");
        Files.createDirectories(root.resolve(top + "nothing/here"));
        Repo deleted = Repo.create(node);
        String awaitingRemoval = deleted.get("").extract().path("replica_path");
        node.api().delete(deleted.path("")).statusCode(204);

        List<Object> paged = node.api().list("/nodes/local/untracked?limit=2").stream()
                .map(item -> item.get("replica_path"))
                .toList();

        assertThat(paged).isEqualTo(Foreign.untracked(node, node)).doesNotContain(awaitingRemoval);
        assertThat(paged)
                .filteredOn(path -> path.toString().startsWith(top))
                .containsExactly(top + "a/x.git", top + "a-b.git", top + "b/c/d.git", top + "junk");
        Api.problem(node.api().get("/nodes/nobody/untracked"), 404, "not_found");
    }

    @Test
    void withoutAnyRequestItRemovesWhatATombstoneProvesAndReportsAReplicaThatIsGone() throws IOException {
        Repo deleted = Repo.create(node);
        Repo replaced = Repo.create(node);
        Repo moved = Repo.create(node);
        moved.pushCommits("main", 1);
        Path proven = deleted.directory();
        Path unproven = replaced.directory();
        Path home = moved.directory();
        Path away = Files.move(home, Git.empty("").directory().resolve("away"));
        // While a repository exists, the crawler would stamp its directory again.
        List.of(deleted, replaced)
                .forEach(repo -> node.api().delete(repo.path("")).statusCode(204));
        Files.delete(unproven.resolve("holdfast-replica"));
        for (Repo repo : List.of(deleted, replaced)) {
            node.stores().sql("DELETE FROM jobs WHERE repository_id = ?", repo.id());
            node.stores().sql("UPDATE tombstones SET remove_at = now() WHERE repository_id = ?", repo.id());
        }

        await().atMost(Duration.ofMinutes(2))
                .until(() -> node.stores()
                                .sql(
                                        "SELECT FROM tombstones WHERE repository_id IN (?, ?)",
                                        deleted.id(),
                                        replaced.id())
                                .isEmpty()
                        && node.log().contains("repository " + moved.id() + " is missing"));

        assertThat(proven).doesNotExist();
        assertThat(Foreign.untracked(node, node))
                .contains(node.dataDir()
                        .resolve("repositories")
                        .relativize(unproven)
                        .toString());
        Files.move(away, home);
        assertThat(moved.refs()).containsKey("refs/heads/main");
    }
}
