package dev.holdfast.feature.notes.imports;

import static dev.holdfast.feature.notes.Examples.limitedTo;
import static dev.holdfast.feature.notes.Examples.note;
import static dev.holdfast.feature.notes.Examples.notesOn;
import static dev.holdfast.feature.notes.Examples.position;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.hasKey;
import static org.hamcrest.Matchers.hasSize;
import static org.hamcrest.Matchers.not;
import static org.hamcrest.Matchers.startsWith;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ValidatableResponse;
import io.vertx.core.json.JsonObject;
import java.io.BufferedWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotesImportIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final String on = UUID.randomUUID().toString();

    @Test
    void anImportKeepsHistoryDropsStrayKeysAndCanBeRunTwice() {
        String file = line(
                        1,
                        "created_at",
                        "2019-03-04T05:06:07+01:00",
                        "resolved_at",
                        "2020-01-01T00:00:00Z",
                        "namespace_id",
                        2,
                        "discussion_id",
                        on)
                + line(2, "discussion_id", on)
                + line(1);

        report(send(api, file), 2, 1, 0);
        report(send(api, file + line(3)), 1, 3, 0);

        assertThat(notesOn(api, on))
                .extracting(note -> note.get("external_id"))
                .containsExactly(on + 1, on + 2, on + 3);
        assertThat(notesOn(api, on).get(0))
                .containsEntry("created_at", "2019-03-04T04:06:07Z")
                .containsEntry("resolved_at", "2020-01-01T00:00:00Z")
                .containsEntry("discussion_id", on)
                .containsEntry("project_id", 7)
                .containsEntry("namespace_id", null);
    }

    @Test
    void aFileAsEditorsSaveItImportsAsACleanOne() {
        report(
                send(
                        api,
                        ("\uFEFF" + line(1) + "\n  \n" + line(2, "body", "Ünï\u2028🎉") + line(3).strip())
                                .replace("\n", "\r\n")),
                3,
                0,
                0);
        report(send(api, ""), 0, 0, 0);

        assertThat(notesOn(api, on))
                .extracting(note -> note.get("body"))
                .containsExactly("Looks good.", "Ünï\u2028🎉", "Looks good.");
    }

    @Test
    void numbersTimesAndTypesImportAsExportsSpellThem() {
        Repo repo = Repo.create(node);
        String file = """
                {"noteable": {"type": "pull_request", "id": %1$d.0}, "project_id": "7", "namespace_id": "", "author": "ada", "body": "7.0",
                 "external_id": 12345678.0, "discussion_id": "007", "created_at": "2019-03-04T05:06:07+0000", "resolved_at": "",
                 "position": {"repository_id": "%1$d", "head_sha": "%2$s", "path": "a.txt", "line": 3.0, "old_line": "4.0"}}
                """.formatted(repo.id(), "1".repeat(40)).replace("\n", "");

        report(send(api, file), 1, 0, 0);

        api.get("/notes?noteable_type=pull_request&noteable_id=" + repo.id())
                .body("project_id", contains(7))
                .body("body", contains("7.0"))
                .body("external_id", contains("12345678"))
                .body("discussion_id", contains("007"))
                .body("created_at", contains("2019-03-04T05:06:07Z"))
                .body("position.line", contains(3))
                .body("position.old_line", contains(4));
    }

    @Test
    void aNumberThatMayBeAnotherIsRefused() {
        String file = Stream.of(
                        "7.5",
                        "\"7,000\"",
                        "\"7.000\"",
                        "1.23457E+11",
                        "12345678901234567.0",
                        "\"99999999999999999999\"",
                        "true")
                .map(number -> line(1, "project_id", 0).replace("\"project_id\":0", "\"project_id\":" + number))
                .collect(Collectors.joining());

        report(send(api, file), 0, 0, 7).body("errors.detail", everyItem(startsWith("project_id ")));
    }

    @Test
    void anArrayImportsAndABadItemCostsNoOther() {
        String file =
                "\uFEFF[\r\n" + line(1) + ", null, " + line(3, "author", null) + ",{\"body\" 1},\n" + line(5) + "]\r\n";

        report(send(api, file), 2, 0, 3).body("errors.line", contains(3, 3, 4)).body("errors.item", contains(2, 3, 4));
        report(send(api, "[]"), 0, 0, 0);

        assertThat(notesOn(api, on)).extracting(note -> note.get("external_id")).containsExactly(on + 1, on + 5);
    }

    @Test
    void anArrayThatIsCutOffIsNoSuccess() {
        send(api, "[" + line(1) + "," + line(2).substring(0, 20))
                .statusCode(400)
                .body("detail", containsString("Item 2, on line 2"))
                .body("imported", equalTo(1));
    }

    @Test
    void badLinesAreReportedByNumberAndLoseNoGoodOnes() {
        String file = line(1, "discussion_id", on)
                + "{\"noteable\": \n"
                + "\n"
                + line(4, "position", position(new Repo(node, 999_999_999), "1".repeat(40)))
                + line(5, "body", "a\0b")
                + line(6, "body", "x".repeat(5 << 20))
                + line(7, "body", "café")
                + "null\n"
                + line(9, "colour", "red")
                + line(10, "created_at", "yesterday")
                + line(11, "discussion_id", "")
                + line(12).strip() + line(12)
                + line(13);

        report(send(api, file.getBytes(StandardCharsets.ISO_8859_1)), 2, 0, 10)
                .body("errors.line", contains(2, 4, 5, 6, 7, 8, 9, 10, 11, 12))
                .body(
                        "errors.detail",
                        contains(Stream.of(
                                        "not valid JSON",
                                        "no repository",
                                        "body must",
                                        "4 MiB",
                                        "UTF-8",
                                        "JSON object",
                                        "colour",
                                        "created_at",
                                        "discussion_id",
                                        "nothing after")
                                .<org.hamcrest.Matcher<? super String>>map(text -> containsString(text))
                                .toList()));
        assertThat(notesOn(api, on)).extracting(note -> note.get("external_id")).containsExactly(on + 1, on + 13);
    }

    @Test
    void howeverLinesAreDamagedEachIsCountedOnceAndEveryIntactOneIsStored() {
        Random random = new Random(5);
        List<String> intact = new ArrayList<>();
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        for (int number = 1; number <= 600; number++) {
            byte[] line = line(number).strip().getBytes(UTF_8);
            switch (random.nextInt(3)) {
                case 0 -> intact.add(on + number);
                case 1 -> line = Arrays.copyOf(line, 1 + random.nextInt(line.length - 1));
                default -> line[random.nextInt(line.length)] = (byte) (11 + random.nextInt(255));
            }
            file.writeBytes(line);
            file.writeBytes((random.nextBoolean() ? "\n" : "\r\n\n").getBytes(UTF_8));
        }

        JsonPath first = send(api, file.toByteArray()).statusCode(200).extract().jsonPath();

        int stored = first.getInt("imported") + first.getInt("skipped");
        assertThat(stored + first.getInt("failed")).isEqualTo(600);
        assertThat(notesOn(api, on)).extracting(note -> note.get("external_id")).containsAll(intact);
        report(send(api, file.toByteArray()), 0, stored, 600 - stored);
    }

    @Test
    void theListOfErrorsIsBounded() {
        report(send(api, "junk\n".repeat(5000) + line(1)), 1, 0, 5000)
                .body("errors", hasSize(1000))
                .body("errors[999].line", equalTo(1000));
    }

    @Test
    void importedNotesPinTheirCommitsAndAMissingOneIsNoError() {
        Repo repo = Repo.create(node);
        String head = repo.pushCommits("main", 1).get(0);
        String lost = "1".repeat(40);
        String file =
                line(1, "position", position(repo, head, "base_sha", lost)) + line(2, "position", position(repo, head));

        report(send(api, file), 2, 0, 0);
        report(send(api, file), 0, 2, 0);

        repo.get("/pins/" + head).body("state", equalTo("kept")).body("owners", hasSize(2));
        repo.get("/pins/" + lost).body("state", equalTo("missing"));
        notesOn(api, on).forEach(note -> api.delete("/notes/" + note.get("id")).statusCode(204));
        repo.get("/pins").body("$", empty());
    }

    @Test
    void aLimitedTokenImportsOnlyIntoItsRepositories() {
        Repo own = Repo.create(node);
        String sha = "1".repeat(40);
        report(send(api, line(1)), 1, 0, 0);

        String file = line(1, "position", position(own, sha))
                + line(2)
                + line(3, "position", position(Repo.create(node), sha));

        report(send(limitedTo(own), file), 1, 0, 2).body("errors.line", contains(2, 3));
    }

    @Test
    void anImportThatIsCutOffKeepsItsBatchesAndIsFinishedBySendingItAgain() throws IOException {
        byte[] file = IntStream.range(0, 1200)
                .mapToObj(i -> line(i))
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port())) {
            socket.getOutputStream()
                    .write(
                            "POST /api/v1/notes/import HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
                                    .formatted(node.token(), file.length)
                                    .getBytes(UTF_8));
            socket.getOutputStream().write(file, 0, file.length * 3 / 4);
            await().until(() -> count(node) > 0);
        }

        send(api, file).statusCode(200).body("skipped", not(equalTo(0))).body("imported", not(equalTo(0)));

        assertThat(count(node)).isEqualTo(1200);
    }

    @Test
    @Tag("slow")
    void aHundredThousandNotesImportUnderAHeapSmallerThanTheirFileAndSoDoesALargeArray(@TempDir Path directory)
            throws Exception {
        try (Node small = Node.on(Stores.fresh())
                .jvm("-Xmx64m", "-XX:+ExitOnOutOfMemoryError")
                .start()) {
            importLargeFile(small, directory.resolve("notes.ndjson"), 0, 100_000, false);
            importLargeFile(small, directory.resolve("notes.json"), 100_000, 10_000, true);
        }
    }

    @Test
    void theImportIsInTheOpenApiDocument() {
        new Api(node.url(), null)
                .get("/q/openapi?format=json")
                .body("paths.'/api/v1/notes/import'.post.requestBody.content", hasKey("application/x-ndjson"));
    }

    /** The file has over 64 MiB, however many notes. Every twentieth note has a position, at one of a hundred commits. */
    private void importLargeFile(Node small, Path file, int stored, int notes, boolean asArray) throws Exception {
        Repo repo = Repo.create(small);
        List<String> shas = repo.pushCommits("main", 100);
        String body = "text ".repeat((64 << 20) / 5 / notes);
        try (BufferedWriter out = Files.newBufferedWriter(file)) {
            for (int i = 0; i < notes; i++) {
                String line = line(
                        stored + i,
                        "body",
                        body,
                        "position",
                        i % 20 == 0 ? position(repo, shas.get(i * 100 / notes)) : null);
                out.write(asArray ? (i == 0 ? "[" : ",") + line.strip() : line);
            }
            out.write(asArray ? "]" : "");
        }
        assertThat(Files.size(file)).isGreaterThan(64 << 20);

        HttpResponse<String> reply = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .send(
                        HttpRequest.newBuilder(URI.create(small.url() + "/api/v1/notes/import"))
                                .header("Authorization", "Bearer " + small.token())
                                .expectContinue(true)
                                .POST(HttpRequest.BodyPublishers.ofFile(file))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());

        assertThat(new JsonObject(reply.body()).getMap())
                .containsEntry("imported", notes)
                .containsEntry("failed", 0);
        assertThat(count(small)).isEqualTo(stored + notes);
        assertThat(small.api().list(repo.path("/pins"))).hasSize(100);
    }

    private String line(int number, Object... fields) {
        return new JsonObject(note(on, fields)).put("external_id", on + number).encode() + "\n";
    }

    private long count(Node where) {
        return where.stores().value(Long.class, "SELECT count(*) FROM notes WHERE noteable_id = ?", on);
    }

    private static ValidatableResponse send(Api as, String file) {
        return send(as, file.getBytes(UTF_8));
    }

    private static ValidatableResponse send(Api as, byte[] file) {
        return as.request()
                .contentType("application/x-ndjson")
                .body(file)
                .post("/notes/import")
                .then();
    }

    private static ValidatableResponse report(ValidatableResponse reply, int imported, int skipped, int failed) {
        return reply.statusCode(200)
                .body("imported", equalTo(imported))
                .body("skipped", equalTo(skipped))
                .body("failed", equalTo(failed));
    }
}
