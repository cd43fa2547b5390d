package dev.holdfast.feature.adoption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class AdoptionRefusalsIT {
    private final Node node = Node.shared();

    @Test
    void aPathThatLeavesTheStorageIsRefused() throws IOException {
        Git outside = Git.init(node.token(), "--bare");
        String link = "link-" + UUID.randomUUID();
        Files.createSymbolicLink(node.dataDir().resolve("repositories").resolve(link), outside.directory());
        Map<Path, Integer> before = Foreign.contents(outside.directory());

        for (String path : List.of(
                "../" + outside.directory().getFileName(),
                outside.directory().toString(),
                link,
                link + "/objects",
                ".",
                "/",
                ".holdfast/tmp",
                "a//b",
                "no/such.git",
                "x".repeat(300))) {
            Api.invalid(Foreign.offer(node, node, path), "replica_path");
        }

        assertThat(Foreign.contents(outside.directory())).isEqualTo(before);
    }

    @Test
    void aKindOfRepositoryThatCannotBeAReplicaIsRefusedByName() {
        refused(Foreign.at(node, "@pools/" + UUID.randomUUID() + ".git"), "object pool");
        refused(Foreign.create(node, "--object-format=sha256"), "SHA-256");
        refused(foreign -> foreign.write("shallow", foreign.push("refs/heads/main") + "\n"), "shallow");
        refused(foreign -> foreign.git("config", "remote.origin.promisor", "true"), "partial clone");
        refused(foreign -> foreign.git("config", "core.bare", "false"), "not a bare repository");
        refused(
                foreign -> Unchecked.run(() -> Files.delete(foreign.directory().resolve("HEAD"))),
                "not a bare repository");
        refused(
                foreign -> Unchecked.run(() -> Files.createSymbolicLink(
                        foreign.directory().resolve("packed-refs"),
                        foreign.work().directory())),
                "link");
    }

    @Test
    void aRepositoryInsideAnotherIsRefusedAndSoIsTheOther() {
        Foreign outer = Foreign.create(node);
        Foreign inner = Foreign.at(node, outer.replicaPath() + "/modules/inner.git");

        refused(inner, "nested in");
        refused(outer, "holds another repository");
    }

    @Test
    void aRefThatCannotBeStoredIsRefusedByName() {
        refused(
                foreign -> {
                    String parent = foreign.push("refs/heads/broken");
                    foreign.push("refs/heads/broken");
                    Unchecked.run(() -> Files.delete(foreign.looseFile(parent)));
                },
                "refs/heads/broken, which has incomplete history");
        refused(foreign -> foreign.write("refs/heads/empty", ""), "refs/heads/empty");
        refused(
                foreign -> foreign.write("packed-refs", foreign.push("refs/heads/main") + " refs/heads/a..b\n"),
                "refs/heads/a..b");
        refused(
                foreign -> foreign.write("packed-refs", foreign.push("refs/heads/main") + " refs/heads/main/x\n"),
                "clashes with refs/heads/main/x");
        refused(
                foreign -> Unchecked.run(() -> Files.writeString(
                        foreign.directory().resolve("packed-refs"),
                        foreign.push("refs/heads/main") + " refs/heads/café\n",
                        StandardCharsets.ISO_8859_1)),
                "not UTF-8");
    }

    @Test
    void aDamagedPackIsRefusedByName() throws IOException {
        Foreign foreign = Foreign.create(node);
        String pack = "pack-"
                + foreign.pipe(
                        foreign.push("refs/heads/main") + "\n",
                        "pack-objects",
                        "--quiet",
                        foreign.directory() + "/objects/pack/pack")
                + ".pack";
        Path file = foreign.directory().resolve("objects/pack").resolve(pack);
        byte[] bytes = Files.readAllBytes(file);
        bytes[20] ^= 1;
        Files.delete(file);
        Files.write(file, bytes);

        refused(foreign, pack);
    }

    @Test
    void aNameThatIsTakenOrAFieldThatIsWrongChangesNothing() {
        Foreign foreign = Foreign.create(node);
        foreign.push("refs/heads/main");
        Map<Path, Integer> before = Foreign.contents(foreign.directory());
        String taken = Repo.create(node).get("").extract().path("relative_path");
        String path = foreign.replicaPath();

        Api.problem(
                adopt(Map.of("node", "local", "replica_path", path, "relative_path", taken)), 409, "already_exists");
        Api.invalid(adopt(Map.of("node", "nobody", "replica_path", path, "relative_path", "x")), "node");
        Api.invalid(adopt(Map.of("replica_path", path, "relative_path", "x")), "node");
        Api.invalid(adopt(Map.of("node", "local", "replica_path", path)), "relative_path");

        assertThat(Foreign.contents(foreign.directory())).isEqualTo(before);
    }

    private ValidatableResponse adopt(Map<String, String> body) {
        return node.api().post("/repositories/adopt", body);
    }

    private void refused(Consumer<Foreign> spoil, String why) {
        Foreign foreign = Foreign.create(node);
        spoil.accept(foreign);
        refused(foreign, why);
    }

    private static void refused(Foreign foreign, String why) {
        Map<Path, Integer> before = Foreign.contents(foreign.directory());
        Api.invalid(foreign.offer(), "replica_path").body("detail", containsString(why));
        assertThat(Foreign.contents(foreign.directory())).isEqualTo(before);
    }
}
