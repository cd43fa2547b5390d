package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Objects that are wrong although every file's checksum is right. Only hashing and parsing each one finds them. */
class ObjectChecksIT {
    private static Node node;

    private final Git git = Git.init(node.token());

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh()).start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void adoptionRefusesALooseFileThatHoldsAnotherObject() throws IOException {
        git.commit("one", "file", "The right bytes.\n");
        String blob = swapContentOf("main:file");

        Api.invalid(offerForAdoption(), "replica_path").body("detail", containsString(blob));
    }

    @Test
    void adoptionRefusesATreeThatAPushWouldRefuse() {
        commitTreeWithEntry(".git");
        assertThat(git.attempt("push", Repo.create(node).url(), "main").succeeded())
                .isFalse();

        Api.invalid(offerForAdoption(), "replica_path");

        commitTreeWithEntry("harmless");
        offerForAdoption().statusCode(201);
    }

    @Test
    void restoreRefusesATreeThatAPushWouldRefuse() throws IOException {
        commitTreeWithEntry("harmless");
        Backups.offer(node, HandmadeBackup.of(git), "").statusCode(201);

        commitTreeWithEntry(".git");

        Api.invalid(Backups.offer(node, HandmadeBackup.of(git), ""), "body");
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

    /** Makes {@code main} a single commit with one file of this name. What it was before becomes unreachable, and goes. */
    private void commitTreeWithEntry(String name) {
        String blob = git.pipe("text\n".getBytes(UTF_8), "hash-object", "-w", "--stdin");
        String tree = git.pipe(("100644 blob " + blob + "\t" + name + "\n").getBytes(UTF_8), "mktree");
        git.run("update-ref", "refs/heads/main", git.run("commit-tree", "-m", name, tree));
        git.run("reflog", "expire", "--expire=all", "--all");
        git.run("prune");
    }

    /** A clone from a path copies the object files as they are. */
    private ValidatableResponse offerForAdoption() {
        String name = UUID.randomUUID() + ".git";
        Path directory = node.dataDir().resolve("repositories").resolve(name);
        git.run("clone", "--quiet", "--bare", "--template=", "--no-hardlinks", ".", directory.toString());
        return node.api()
                .post("/repositories/adopt", Map.of("node", node.name(), "replica_path", name, "relative_path", name));
    }
}
