package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Objects that are wrong although every file's checksum is right. Only hashing and parsing each one finds them. */
@Tag("slow")
class ObjectChecksIT {
    private final Node node = Node.shared();

    private final Git git = Git.init(node.token());

    @Test
    void adoptionRefusesALooseFileThatHoldsAnotherObject() throws IOException {
        git.commit("one", "file", "The right bytes.\n");
        String blob = swapContentOf("main:file");

        Api.invalid(offerForAdoption(), "replica_path").body("detail", containsString(blob));
    }

    @ParameterizedTest
    @ValueSource(strings = {".git", "..", "a/b", "twice twice", "z unsorted"})
    void aTreeThatAPushWouldRefuseIsAdoptedBackedUpRestoredAndCopied(String names) {
        String commit = commitTreeWithEntries("100644", names.split(" "));

        assertOnlyAPushRefuses(commit);
    }

    @Test
    void aCommitWithoutAnAuthorIsAdoptedBackedUpRestoredAndCopied() {
        assertOnlyAPushRefuses(setMain("tree " + git.pipe(new byte[0], "mktree") + "\n\nBy nobody\n"));
    }

    @ParameterizedTest
    @CsvSource({"100644, ''", "170000, unknown-mode", "10064x, no-mode"})
    void aStoredTreeThatCannotBeParsedIsBackedUpRestoredAndCopied(String mode, String name) throws IOException {
        assertOnlyNewHistoryIsRefused(commitTreeWithEntries(mode, name));
    }

    @ParameterizedTest
    @ValueSource(strings = {"bush %s\n\nText\n", "tree %s \n\nText\n", "tree %s\n", "tree %s\nparrot\n\nText\n"})
    void aStoredCommitThatCannotBeParsedIsBackedUpRestoredAndCopied(String text) throws IOException {
        assertOnlyNewHistoryIsRefused(setMain(text.formatted(git.pipe(new byte[0], "mktree"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"tree short\n", "tree %s\nparent unreadable\n\nText\n"})
    void aCommitWhoseLinksCannotBeReadIsNeitherAdoptedNorRestored(String text) throws IOException {
        setMain(text.formatted(git.pipe(new byte[0], "mktree")));

        assertNeitherAdoptedNorRestored();
    }

    @Test
    void anIncompleteHistoryIsNeitherAdoptedNorRestored() throws IOException {
        commitTreeWithEntries("100644", ".git");
        Files.delete(looseFile(git.run("rev-parse", "main:.git")));

        assertNeitherAdoptedNorRestored();
    }

    @Test
    void verificationFindsAPackedObjectThatDoesNotMatchItsName() throws IOException {
        Repo repo = Repo.create(node);
        git.commit("one", "file", "The right bytes.\n");
        git.run("push", "--quiet", repo.url(), "main");
        swapContentOf("main:file");
        PackDirectory packs = PackDirectory.of(repo);
        for (Path file : packs.files("")) {
            Files.delete(file);
        }
        // Git packs a loose file under the name that it has, without hashing it.
        git.pipe(
                "main\n".getBytes(UTF_8),
                "-c",
                "pack.writeReverseIndex=false",
                "pack-objects",
                "--revs",
                packs.path().resolve("pack").toString());
        assertThat(packs.files("")).hasSize(2).allMatch(BitRot::hasRightChecksum);
        BitRot.dropCaches(repo);

        repo.post("/verify", Map.of()).statusCode(202);

        await().untilAsserted(() -> repo.get("/replicas").body("state", contains("corrupt")));
        node.api().delete(repo.path("")).statusCode(204);
    }

    /** Puts another blob into a blob's loose file, and gives the name that is now wrong. */
    private String swapContentOf(String revision) throws IOException {
        String blob = git.run("rev-parse", revision);
        String other = git.pipe("The wrong bytes.\n".getBytes(UTF_8), "hash-object", "-w", "--stdin");
        Files.move(looseFile(other), looseFile(blob), StandardCopyOption.REPLACE_EXISTING);
        return blob;
    }

    private Path looseFile(String sha) {
        return git.directory().resolve(".git/objects/" + sha.substring(0, 2) + "/" + sha.substring(2));
    }

    private void assertOnlyAPushRefuses(String commit) {
        assertThat(git.attempt("push", Repo.create(node).url(), "main").err()).contains("The pack is refused");

        Repo adopted = new Repo(
                node, offerForAdoption().statusCode(201).extract().jsonPath().getLong("id"));
        Repo fork = copyToFork(Backups.restore(node, Backups.take(adopted)), commit);

        fork.prune(0);
        fork.verify();
        assertThat(fork.canFetch(commit)).isTrue();
    }

    /** Version 0.1.0 adopted any object whose links can be read. The handmade file is its backup of such a repository. */
    private void assertOnlyNewHistoryIsRefused(String commit) throws IOException {
        assertThat(GitExchange.push(Repo.create(node), "refs/heads/main", commit)
                        .send(HandmadeBackup.packOf(git))
                        .answer())
                .contains("The pack is refused");
        Api.invalid(offerForAdoption(), "replica_path").body("detail", containsString("refs/heads/main"));

        byte[] backup = Backups.take(Backups.restore(node, HandmadeBackup.of(git)));
        Repo fork = copyToFork(Backups.restore(node, backup), commit);

        Git other = Git.init(node.token());
        other.commit("unwanted", "file", "To be pruned.\n");
        other.run("push", "--quiet", fork.url(), "main:unwanted");
        other.run("push", "--quiet", fork.url(), ":unwanted");
        fork.prune(0);
        fork.verify();
        assertThat(fork.canFetch(other.run("rev-parse", "main"))).isFalse();
        assertThat(Backups.restore(node, Backups.take(fork)).refs()).isEqualTo(Map.of("refs/heads/main", commit));
        backup[backup.length - 30] ^= 1;
        Api.invalid(Backups.offer(node, backup, ""), "body");
    }

    private Repo copyToFork(Repo source, String commit) {
        Repo fork = Repo.create(node);
        Map<String, String> update = Map.of("name", "refs/heads/main", "new_sha", commit);
        fork.post("/ref-transactions", Map.of("updates", List.of(update), "from_repository_id", source.id()))
                .statusCode(200);
        return fork;
    }

    private void assertNeitherAdoptedNorRestored() throws IOException {
        Api.invalid(Backups.offer(node, HandmadeBackup.of(git), ""), "body")
                .body("detail", containsString("pack is refused"));
        Api.invalid(offerForAdoption(), "replica_path").body("detail", containsString("refs/heads/main"));
    }

    /** Makes {@code main} a single commit whose tree has these entries, in this order. */
    private String commitTreeWithEntries(String mode, String... names) {
        String blob = git.pipe("text\n".getBytes(UTF_8), "hash-object", "-w", "--stdin");
        ByteArrayOutputStream tree = new ByteArrayOutputStream();
        for (String name : names) {
            tree.writeBytes((mode + " " + name + "\0").getBytes(UTF_8));
            tree.writeBytes(HexFormat.of().parseHex(blob));
        }
        String person = "Test <test@example.invalid> 1700000000 +0000";
        return setMain("tree %s\nauthor %s\ncommitter %s\n\nText\n"
                .formatted(store("tree", tree.toByteArray()), person, person));
    }

    /** Git itself would not point a branch at a commit that it cannot parse. */
    private String setMain(String commit) {
        String sha = store("commit", commit.getBytes(UTF_8));
        Unchecked.run(() -> Files.writeString(git.directory().resolve(".git/refs/heads/main"), sha + "\n"));
        return sha;
    }

    private String store(String type, byte[] content) {
        return git.pipe(content, "hash-object", "-w", "--literally", "-t", type, "--stdin");
    }

    /** Offers a copy of the files as they are, since a clone would parse the commit. */
    private ValidatableResponse offerForAdoption() {
        String name = UUID.randomUUID() + ".git";
        Path directory = node.dataDir().resolve("repositories").resolve(name);
        git.run("init", "--quiet", "--bare", "--template=", directory.toString());
        Path source = git.directory().resolve(".git");
        Unchecked.run(() -> {
            try (Stream<Path> objects = Files.walk(source.resolve("objects"));
                    Stream<Path> refs = Files.walk(source.resolve("refs"))) {
                for (Path file : Stream.concat(objects, refs)
                        .filter(Files::isRegularFile)
                        .toList()) {
                    Path copy = directory.resolve(source.relativize(file));
                    Files.createDirectories(copy.getParent());
                    Files.copy(file, copy);
                }
            }
        });
        return node.api()
                .post("/repositories/adopt", Map.of("node", node.name(), "replica_path", name, "relative_path", name));
    }
}
