package dev.holdfast.feature.authoring;

import static dev.holdfast.feature.authoring.Author.ADA;
import static dev.holdfast.feature.authoring.Author.atOnce;
import static dev.holdfast.feature.authoring.Author.delete;
import static dev.holdfast.feature.authoring.Author.move;
import static dev.holdfast.feature.authoring.Author.put;
import static dev.holdfast.feature.authoring.Author.putBlob;
import static dev.holdfast.feature.authoring.Author.refused;
import static dev.holdfast.feature.authoring.Author.request;
import static dev.holdfast.feature.authoring.Author.sha;
import static dev.holdfast.feature.authoring.Author.with;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NewCommitIT {
    private static final String ZEROS = "0".repeat(40);
    private static final String ELSEWHERE = "1".repeat(40);

    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Author author = new Author(repo);

    @AfterEach
    void disconnect() {
        author.close();
    }

    @Test
    void aCommitIsAnsweredAsItIsReadAndAppearsInTheRefLogAndTheFeed() {
        String first = author.commit(put("a.txt", "a"));
        Wire.Answer second = author.send(request(put("b.txt", "\ufeffone\r\ntwo")));

        assertThat(second.headers()).containsEntry("location", "/api/v1" + repo.path("/commits/" + sha(second)));
        assertThat(second.json()).isEqualTo(author.get("/commits/HEAD").json());
        assertThat(second.json().at("/parents/0").asText()).isEqualTo(first);
        assertThat(second.json().at("/committer/date").asText()).isEqualTo(ADA.get("date"));
        assertThat(second.json().get("message").asText()).isEqualTo("Change\n");
        assertThat(author.get("/ref-changes").json().findValuesAsText("new_sha"))
                .containsExactlyInAnyOrder(first, sha(second));
        assertThat(node.api().list("/events?repository_id=" + repo.id()).toString())
                .contains(first, sha(second));
        Git clone = Git.cloneOf(repo.url(), node.token());
        clone.run("fsck", "--strict");
        assertThat(clone.directory().resolve("b.txt")).hasBinaryContent("\ufeffone\r\ntwo".getBytes(UTF_8));
    }

    @Test
    void aBranchBeginsAtItsStartOrAsTheFirstOfItsRepository() {
        String first = sha(author.send(with(request(put("a", "1")), "branch", "refs/heads/trunk")));
        Map<String, ?> topic = with(request(put("b", "1")), "branch", "topic");

        assertThat(refused(author.send(topic), 404, "branch")).contains("start");
        refused(author.send(with(topic, "start", "nowhere")), 404, "start");
        JsonNode begun = author.send(with(topic, "start", "trunk")).expect(201).json();
        assertThat(begun.at("/parents/0").asText()).isEqualTo(first);
        for (String ignored : List.of("trunk", "nowhere")) {
            String tip = author.tip("topic");
            JsonNode next =
                    author.send(with(topic, "start", ignored)).expect(201).json();
            assertThat(next.at("/parents/0").asText()).isEqualTo(tip);
            assertThat(next.get("tree"))
                    .as("the tree, after actions that change nothing")
                    .isEqualTo(begun.get("tree"));
        }
        assertThat(author.commit(put("c", "1"))).isEqualTo(author.tip("trunk"));
        author.send(with(with(topic, "branch", "topic/below"), "start", first)).expect(409);
    }

    @Test
    void anExpectedShaMakesItACompareAndSet() {
        String first = sha(author.send(with(request(put("a", "1")), "expected_sha", ZEROS)));
        String second = sha(author.send(with(request(put("a", "2")), "expected_sha", first)));

        for (String stale : List.of(first, ZEROS)) {
            JsonNode conflict = author.send(with(request(put("a", "3")), "expected_sha", stale))
                    .expect(409)
                    .json();
            assertThat(conflict.get("code").asText()).isEqualTo("ref_conflict");
            assertThat(conflict.get("actual_sha").asText()).isEqualTo(second);
        }
    }

    @Test
    void anActionThatDoesNotFitTheTreeIsRefusedAndChangesNothing() {
        Map<String, ?> submodule = with(putBlob("sub", ELSEWHERE), "mode", "160000");
        String tip = author.commit(put("file", "1"), put("dir/inner", "2"), submodule);

        Map<Map<String, ?>, String> fields = Map.ofEntries(
                Map.entry(put("dir", "x"), "path"),
                Map.entry(put("file/below", "x"), "path"),
                Map.entry(put("sub/below", "x"), "path"),
                Map.entry(put("sub", "x"), "path"),
                Map.entry(Map.of("action", "put", "path", "sub", "mode", "100644"), "path"),
                Map.entry(Map.of("action", "put", "path", "absent", "mode", "100755"), "path"),
                Map.entry(delete("absent"), "path"),
                Map.entry(delete("file/below"), "path"),
                Map.entry(move("absent", "x"), "from"),
                Map.entry(move("file", "dir/inner"), "path"),
                Map.entry(move("file", "dir"), "path"),
                Map.entry(move("file", "earlier"), "path"),
                Map.entry(move("dir", "file/dir"), "path"),
                Map.entry(putBlob("x", ELSEWHERE), "blob_sha"),
                Map.entry(putBlob("x", tip), "blob_sha"));
        fields.forEach((action, field) ->
                refused(author.send(request(put("earlier", "1"), action)), 400, "actions[1]." + field));
        assertThat(author.tip("main")).isEqualTo(tip);
    }

    @Test
    void whatAPushCouldNotBringIsRefusedByItsField() {
        author.commit(put("file", "1"), put("dir/inner", "2"), put("modules", "[submodule \"a\"]\n\turl = -x\n"));

        for (String path : List.of(
                "",
                "/a",
                "a/",
                "a//b",
                ".",
                "../a",
                "a/../b",
                "a\0b",
                ".git",
                "a/.GIT/b",
                "git~1/a",
                ".git. /a",
                ".g\u200cit/a",
                "a\\.git\\b",
                ".git::$INDEX_ALLOCATION/a",
                ".gitmodules/a",
                "x".repeat(4097),
                "a/".repeat(512) + "a")) {
            refused(author.send(request(put(path, "x"))), 400, "actions[0].path");
            refused(author.send(request(move("file", path))), 400, "actions[0].path");
        }
        Map<Map<String, ?>, String> dangers = Map.of(
                put("dir/.gitmodules", "[submodule \"../a\"]\n\tpath = a\n"), "gitmodulesName",
                with(put(".gitmodules", "file"), "mode", "120000"), "gitmodulesSymlink",
                move("modules", ".gitmodules"), "gitmodulesUrl",
                move("dir", ".gitattributes"), "gitattributesBlob");
        dangers.forEach((action, danger) -> assertThat(refused(author.send(request(action)), 400, "actions[0].path"))
                .contains(danger)
                .doesNotContain("pack"));
        author.commit(
                put(".gitmodules", "[submodule \"a\"]\n\tpath = a\n\turl = ../a\n"),
                put(".github/aux", ""),
                put("a..b", ""));
    }

    @Test
    void aMalformedRequestIsRefusedByItsField() {
        Map<String, ?> put = put("a", "x");
        Map<Map<String, ?>, String> actions = Map.ofEntries(
                Map.entry(with(put, "action", "copy"), "action"),
                Map.entry(with(put, "content", null), "content"),
                Map.entry(with(put("a", "a*b"), "encoding", "base64"), "content"),
                Map.entry(with(put, "encoding", "hex"), "encoding"),
                Map.entry(with(put, "mode", "040000"), "mode"),
                Map.entry(with(put, "mode", "160000"), "blob_sha"),
                Map.entry(with(putBlob("a", ZEROS), "mode", "160000"), "blob_sha"),
                Map.entry(with(put, "blob_sha", ELSEWHERE), "blob_sha"),
                Map.entry(with(put, "from", "b"), "from"),
                Map.entry(with(put, "encoded_path", "b"), "encoded_path"),
                Map.entry(with(with(put, "path", null), "encoded_path", "%2Egit"), "encoded_path"),
                Map.entry(with(with(put, "path", null), "encoded_path", "a%0"), "encoded_path"),
                Map.entry(with(move("b", "a"), "content", "x"), "content"));
        actions.forEach((action, field) -> refused(author.send(request(action)), 400, "actions[0]." + field));

        Map<String, List<?>> fields = Map.of(
                "actions", Arrays.asList(null, List.of()),
                "message", Arrays.asList(null, " \n", "a\0b", "x".repeat(256 << 10)),
                "author", Collections.singletonList(null),
                "branch", List.of("", "a..b", "HEAD", "-a", "refs/tags/v1"),
                "expected_sha", List.of("", "main"),
                "start", List.of("main~1"));
        fields.forEach((field, values) ->
                values.forEach(value -> refused(author.send(with(request(put), field, value)), 400, field)));

        Map<String, List<String>> person = Map.of(
                "name", List.of("", " Ada", "Ada,", "A <b>", "A\nparent"),
                "email", List.of("", "<a@example.invalid>"),
                "date", List.of("yesterday", "2024-05-06T07:08:09", "1969-12-31T23:59:59Z"));
        person.forEach((field, values) -> values.forEach(value -> refused(
                author.send(with(request(put), "committer", with(ADA, field, value))), 400, "committer." + field)));
        author.get("/commits/HEAD").expect(404);
    }

    @Test
    void datesKeepTheirOffsetHoweverFarTheyAre() {
        for (String date : List.of("1970-01-01T00:00:00Z", "2200-02-03T04:05:06-00:30", "9999-12-31T23:59:59+14:00")) {
            JsonNode commit = author.send(with(request(put("a", date)), "committer", with(ADA, "date", date)))
                    .expect(201)
                    .json();
            assertThat(commit.at("/committer/date").asText()).isEqualTo(date);
            assertThat(commit.at("/author/date").asText()).isEqualTo(ADA.get("date"));
        }
        Git.cloneOf(repo.url(), node.token(), "--bare").run("fsck", "--strict");
    }

    @Test
    void entriesThatAreNotTouchedKeepTheirOldSpelling() {
        Git git = Git.init(node.token(), "--bare");
        ObjectId blob = git.writeObject("blob", new byte[0]);
        ObjectId directory = git.writeObject("tree", entry("100644 a", blob).getBytes(ISO_8859_1));
        String old = entry("040000 dir", directory) + entry("100664 file", blob) + entry("100644 \u00ff", blob);
        String commit = git.run(
                "commit-tree",
                "-m",
                "Old",
                git.writeObject("tree", old.getBytes(ISO_8859_1)).name());
        git.run("push", "--quiet", repo.url(), commit + ":refs/heads/main");

        JsonNode made = author.send(
                        request(put("a", ""), Map.of("action", "move", "encoded_from", "%FF", "encoded_path", "%FE+")))
                .expect(201)
                .json();

        String expected = entry("100644 a", blob) + old.replace("100644 \u00ff\0", "100644 \u00fe+\0");
        assertThat(made.get("tree").asText())
                .isEqualTo(
                        git.writeObject("tree", expected.getBytes(ISO_8859_1)).name());
    }

    @Test
    void tenThousandActionsInOneDirectoryMakeOneCommit() {
        author.commit(IntStream.range(0, 10_000)
                .mapToObj(i -> put("dir/" + i, "same"))
                .toArray());
        author.commit(
                IntStream.range(1, 10_000).mapToObj(i -> delete("dir/" + i)).toArray());

        assertThat(author.get("/commits/main/files/dir").json().findValuesAsText("name"))
                .containsExactly("0");
    }

    @Test
    void aCommitThatIsSentAgainGetsItsFirstAnswer() {
        String key = UUID.randomUUID().toString();
        Map<String, ?> request = with(request(put("a", "1")), "author", with(ADA, "date", null));
        List<String> answers = atOnce(
                repo,
                4,
                (each, number) ->
                        each.postOnce("/commits", key, request).expect(201).text());
        author.commit(delete("a"));

        assertThat(answers)
                .containsOnly(
                        author.postOnce("/commits", key, request).expect(201).text());
        assertThat(author.postOnce("/commits", key, request(put("a", "2")))
                        .expect(409)
                        .text())
                .contains("idempotency_key_reused");
        assertThat(author.get("/commits").json()).hasSize(2);
    }

    @Test
    void aCommitPinsItselfAndThePinWaitsWhileKeepAroundIsPaused() {
        Map<String, ?> pinning = with(request(put("a", "1")), "pin", Map.of("owner", "run/7"));
        String kept = sha(author.send(pinning));
        assertThat(author.get("/pins/" + kept).expect(200).text()).contains("\"kept\"", "run/7");

        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        String waiting = sha(author.send(pinning));
        assertThat(author.get("/pins/" + waiting).expect(200).text()).contains("\"pending\"", "run/7");
        repo.patch(Map.of("keep_around_mode", "retry")).statusCode(200);
        repo.awaitPin(waiting, "kept");
    }

    private static String entry(String modeAndName, ObjectId id) {
        return modeAndName + "\0" + new String(HexFormat.of().parseHex(id.name()), ISO_8859_1);
    }
}
