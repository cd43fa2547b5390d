package dev.holdfast.feature.erasure;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.notNullValue;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ObjectRetainersIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(node.token());

    @Test
    void itFindsWhatLeadsToABlobATreeOrATagWithAndWithoutBitmaps() {
        String before = git.commit("before");
        String leak = git.commit("leak", "deep/er/secret", UUID.randomUUID().toString());
        String blob = git.run("rev-parse", "HEAD:deep/er/secret");
        String tree = git.run("rev-parse", "HEAD:deep");
        git.commit("cover up", "deep/er/secret", "nothing");
        git.run("tag", "--annotate", "--message=inner", "inner", tree);
        git.run("tag", "--annotate", "--message=outer", "outer", "inner");
        String copied = git.run("commit-tree", "-p", before, "-m", "copy", tree);
        push(repo, "main", "outer", before + ":refs/heads/before", blob + ":refs/tags/blob", copied + ":refs/heads/c");
        push(repo, ":refs/heads/c");
        repo.pin("review/1", before, leak).statusCode(200);

        Runnable check = () -> {
            ask(repo, blob)
                    .body("repository_id", contains((int) repo.id()))
                    .body("[0].refs.name", contains("refs/heads/main", "refs/tags/blob", "refs/tags/outer"))
                    .body("[0].pins.sha", contains(leak))
                    .body("[0].log_entries.name", contains("refs/heads/c"))
                    .body("[0].truncated", equalTo(false))
                    .body("[0].copies.place", contains("pack"))
                    .body("[0].copies.status", contains("present"));
            ask(repo, tree).body("[0].refs.name", contains("refs/heads/main", "refs/tags/outer"));
            ask(repo, git.run("rev-parse", "inner")).body("[0].refs.name", contains("refs/tags/outer"));
            ask(repo, copied).body("[0].refs", empty()).body("[0].log_entries.name", contains("refs/heads/c"));
        };
        check.run();
        repo.prune(3600);
        check.run();

        ask(repo, "1".repeat(40)).body("$", empty());
        invalid(repo.get("/objects/main/retained-by"), "sha");
        invalid(repo.get("/objects/{}/retained-by?forks=maybe", blob), "forks");
        invalid(repo.get("/objects/{}/retained-by?cursor=eA", blob), "cursor");
    }

    @Test
    void aNetworkIsPagedAndShowsDeletedMembersButNoneThatTheTokenCannotSee() {
        String blob = leak();
        Repo without = relative();
        Repo deleted = relative();
        Repo hidden = relative();
        Repo stranger = Repo.create(node);
        Stream.of(repo, deleted, hidden, stranger).forEach(each -> push(each, "main"));
        node.api().delete(deleted.path("")).statusCode(204);
        Api limited = node.api()
                .as(node.api()
                        .post(
                                "/tokens",
                                Map.of("name", "erasure", "scope", "read", "repository_ids", ids(repo, without)))
                        .extract()
                        .path("token"));
        String network = "/objects/" + blob + "/retained-by?forks=true";

        assertThat(node.api().list(without.path(network + "&limit=1")))
                .extracting(item -> item.get("repository_id"))
                .isEqualTo(ids(repo, deleted, hidden));
        deleted.get(network)
                .body("deleted", contains(false, true, false))
                .body("[1].remove_at", notNullValue())
                .body("[1].copies.replica", contains("deleted"));
        Api reader = node.api()
                .as(node.api()
                        .post("/tokens", Map.of("name", "erasure", "scope", "read"))
                        .extract()
                        .path("token"));
        reader.get(without.path(network)).body("[1].deleted", equalTo(true)).body("[1].relative_path", notNullValue());
        ask(without, blob).body("$", empty());
        limited.get(without.path(network + "&limit=1"))
                .header("Link", nullValue())
                .body("repository_id", equalTo(ids(repo)))
                .body("[0].copies[0].shared", nullValue());
        problem(limited.get(hidden.path(network)), 404, "repository_not_found");
        problem(deleted.get("/objects/{}/retained-by", blob), 404, "repository_not_found");
        node.api().delete(repo.path("")).statusCode(204);
        problem(limited.get(repo.path(network)), 404, "repository_not_found");
    }

    @Test
    void everyPlaceThatIsSetAsideIsSearchedAndNothingIsChanged() throws IOException {
        String blob = leak();
        git.run("repack", "--quiet", "-a");
        Path objects = git.directory().resolve(".git/objects");
        Path pack = PackFiles.in(objects.resolve("pack")).get(0);
        String loose = blob.substring(0, 2) + "/" + blob.substring(2);
        repo.pushCommits("unrelated", 1);
        Path replica = repo.directory();
        Path sibling = Path.of(replica + ".damaged-1");
        for (String place : List.of("aside", "damaged/1", "doubtful", "replaced/1/objects", "tmp/1/discarded")) {
            Path to = replica.resolve("holdfast-" + place + "/pack/pack-1");
            copy(PackFiles.part(pack, ".pack"), PackFiles.part(to, ".pack"));
            if (!place.equals("doubtful")) {
                copy(PackFiles.part(pack, ".idx"), PackFiles.part(to, ".idx"));
            }
        }
        copy(objects.resolve(loose), replica.resolve("holdfast-adoption/1/objects/" + loose));
        copy(objects.resolve(loose), replica.resolve("holdfast-adoption/1/objects/pack/tmp_pack_1"));
        Path cut = sibling.resolve("objects/pack/pack-1.pack");
        copy(PackFiles.part(pack, ".pack"), cut);
        Files.write(cut, Arrays.copyOf(Files.readAllBytes(cut), 100));
        List<Path> before = SecretHunt.filesBelow(replica);

        List<Map<String, Object>> copies = ask(repo, blob).extract().path("[0].copies");

        assertThat(copies)
                .extracting(copy -> copy.get("place") + " " + copy.get("status") + " "
                        + copy.get("path").toString().replaceFirst(".*/" + repo.id() + "([./][hd][^/]+).*", "$1"))
                .containsExactlyInAnyOrder(
                        "retired present /holdfast-tmp",
                        "temporary present /holdfast-aside",
                        "set_aside present /holdfast-damaged",
                        "set_aside present /holdfast-doubtful",
                        "set_aside present /holdfast-replaced",
                        "set_aside present /holdfast-adoption",
                        "set_aside unknown /holdfast-adoption",
                        "set_aside unknown .damaged-1");
        assertThat(SecretHunt.filesBelow(replica)).isEqualTo(before);
        ask(repo, "1".repeat(40)).body("[0].copies.status", contains("unknown", "unknown"));
        DurableFiles.deleteTree(sibling);
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    @Tag("slow")
    void anUploadKeepsABlobAndThenItWaitsOutItsGracePeriod() {
        String blob = repo.upload(UUID.randomUUID().toString().getBytes(UTF_8))
                .statusCode(201)
                .extract()
                .path("sha");
        ask(repo, blob).body("recent_upload", contains(true));

        node.stores().sql("DELETE FROM uploads WHERE repository_id = ?", repo.id());
        repo.prune(3600);
        ask(repo, blob).body("recent_upload", contains(false)).body("[0].copies.place", contains("waiting"));

        repo.prune(0);
        ask(repo, blob).body("$", empty());
    }

    @Test
    @Tag("slow")
    void theLastOfManyRelativesIsFound() {
        String blob = leak();
        Repo last = Stream.generate(this::relative).limit(101).toList().get(100);
        push(last, "main");

        repo.get("/objects/{}/retained-by?forks=true", blob).body("repository_id", equalTo(ids(last)));
    }

    private String leak() {
        git.commit("leak", "secret", UUID.randomUUID().toString());
        return git.run("rev-parse", "HEAD:secret");
    }

    /** A member of the network that shares no object with the others, as a member of an adopted pool may. */
    private Repo relative() {
        Repo relative = Repo.create(node);
        node.stores().sql("UPDATE repositories SET network_id = ? WHERE id = ?", repo.id(), relative.id());
        return relative;
    }

    private void push(Repo to, String... refspecs) {
        git.run(Stream.concat(Stream.of("push", "--quiet", to.url()), Stream.of(refspecs))
                .toArray(String[]::new));
    }

    private static List<Integer> ids(Repo... repos) {
        return Stream.of(repos).map(each -> (int) each.id()).toList();
    }

    private static void copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.getParent());
        Files.write(to, Files.readAllBytes(from));
    }

    private static ValidatableResponse ask(Repo repo, String sha) {
        return repo.get("/objects/{}/retained-by", sha).statusCode(200);
    }
}
