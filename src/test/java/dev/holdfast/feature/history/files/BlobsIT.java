package dev.holdfast.feature.history.files;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.emptyString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.feature.history.Draft;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import dev.holdfast.harness.Wire;
import io.restassured.response.ValidatableResponse;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BlobsIT {
    private static final String DIGITS = "0123456789";

    /** Large enough to be streamed. */
    private static final byte[] LARGE = new byte[5 << 20];

    private static final int DAMAGED = 2 << 20;

    private static Repo repo;
    private static Git git;
    private static String commit;
    private static String digits;

    @BeforeAll
    static void push() {
        new Random(1).nextBytes(LARGE);
        repo = Repo.create(Node.shared());
        git = Git.init(repo.node().token());
        commit = new Draft()
                .file("digits", DIGITS)
                .file("empty", "")
                .entry("100644", "large", LARGE)
                .push(git, repo);
        digits = sha("digits");
    }

    @Test
    void aBlobIsItsBytesAndNeverActiveContent() {
        get(digits, Map.of("Accept", "application/octet-stream"))
                .statusCode(200)
                .contentType("application/octet-stream")
                .header("Accept-Ranges", "bytes")
                .header("Content-Disposition", "attachment")
                .header("X-Content-Type-Options", "nosniff")
                .header("Content-Security-Policy", containsString("sandbox"))
                .header("ETag", '"' + digits + '"')
                .body(equalTo(DIGITS));
        get(digits, Map.of("If-None-Match", '"' + digits + '"', "Range", "bytes=99-"))
                .statusCode(304)
                .body(emptyString());
        repo.node()
                .api()
                .request()
                .header("Range", "bytes=0-1")
                .head(repo.path("/blobs/" + sha("large")))
                .then()
                .statusCode(200)
                .header("Content-Length", Integer.toString(LARGE.length));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bytes=0-0                       | 0-0 | 0
            bytes=2-4                       | 2-4 | 234
            BYTES=7-                        | 7-9 | 789
            bytes=8-99999999999999999999999 | 8-9 | 89
            bytes=-3                        | 7-9 | 789
            bytes=-11                       | 0-9 | 0123456789
            bytes=9-9,                      | 9-9 | 9
            """)
    void oneRangeIsAnsweredInPart(String range, String sent, String body) {
        get(digits, Map.of("Range", range))
                .statusCode(206)
                .header("Content-Range", "bytes " + sent + "/10")
                .header("Content-Length", Integer.toString(body.length()))
                .body(equalTo(body));
    }

    @ParameterizedTest
    @ValueSource(strings = {"bytes=0-1,4-5", "bytes=4-2", "bytes=-", "bytes=a-b", "lines=1-2"})
    void anyOtherRangeIsIgnored(String range) {
        get(digits, Map.of("Range", range))
                .statusCode(200)
                .header("Content-Range", nullValue())
                .body(equalTo(DIGITS));
    }

    @ParameterizedTest
    @ValueSource(strings = {"bytes=10-", "bytes=11-12", "bytes=-0", "bytes=99999999999999999999999-"})
    void aRangeWithoutBytesIsRefused(String range) {
        problem(get(digits, Map.of("Range", range)), 416, "range_not_satisfiable")
                .header("Content-Range", "bytes */10");
    }

    @Test
    void anEmptyBlobHasNoRange() {
        problem(get(sha("empty"), Map.of("Range", "bytes=0-")), 416, "range_not_satisfiable");
        get(sha("empty"), Map.of("Range", "bytes=-1")).statusCode(200).header("Content-Length", "0");
    }

    @Test
    void ifRangeMatchesOnlyTheStrongEtag() {
        get(digits, Map.of("Range", "bytes=1-2", "If-Range", '"' + digits + '"'))
                .statusCode(206)
                .body(equalTo("12"));
        for (String other : List.of("W/\"" + digits + '"', "\"other\"", "Fri, 01 Jan 2100 00:00:00 GMT")) {
            get(digits, Map.of("Range", "bytes=1-2", "If-Range", other))
                    .statusCode(200)
                    .body(equalTo(DIGITS));
        }
    }

    @Test
    void aLargeBlobCanBeReadInParts() {
        String large = sha("large");
        int[] cuts = {0, 1, 70_001, 3 << 20, LARGE.length - 5, LARGE.length};
        for (int i = 1; i < cuts.length; i++) {
            byte[] part = get(large, Map.of("Range", "bytes=" + cuts[i - 1] + "-" + (cuts[i] - 1)))
                    .statusCode(206)
                    .extract()
                    .asByteArray();
            assertThat(Arrays.mismatch(part, Arrays.copyOfRange(LARGE, cuts[i - 1], cuts[i])))
                    .isEqualTo(-1);
        }
    }

    @Test
    void onlyABlobOfAVisibleRepositoryIsFound() {
        for (String other : List.of(commit, sha(""), "1".repeat(40))) {
            problem(get(other, Map.of("If-None-Match", "*")), 404, "not_found");
        }
        invalid(get("main", Map.of()), "sha");
        Repo elsewhere = Repo.create(repo.node());
        problem(elsewhere.get("/blobs/" + digits), 404, "not_found");
        Api api = repo.node().api();
        Api stranger = api.as(
                api.post("/tokens", Map.of("name", "other", "scope", "read", "repository_ids", List.of(elsewhere.id())))
                        .extract()
                        .path("token"));
        problem(stranger.get(repo.path("/blobs/" + digits)), 404, "repository_not_found");
    }

    @Test
    void aCommitThatOnlyAPinKeepsIsListedAndRead() {
        Repo own = Repo.create(repo.node());
        Git work = Git.init(own.node().token());
        String first = work.commit("First", "a", "kept");
        String second = work.commit("Second", "b", "too");
        work.run("push", "--quiet", own.url(), "HEAD:refs/heads/topic");
        own.pin("review", second);
        own.awaitPin(second, "kept");
        own.deleteBranch("topic");
        own.prune(0);

        String blob = own.get("/commits/" + second + "/files?recursive=true&last_commit=true")
                .body("last_commit.sha", contains(first, second))
                .extract()
                .path("[0].sha");

        own.get("/blobs/" + blob).statusCode(200).body(equalTo("kept"));
    }

    @Test
    @Tag("slow")
    void aShortRangeOfADamagedBlobIsAnError() throws IOException {
        Wire.Answer answer = readDamaged("bytes=" + (DAMAGED - 20_000) + "-" + (DAMAGED + 20_000));

        assertThat(answer.expect(500).text()).contains("corrupt");
        assertThat(answer.headers()).doesNotContainKey("content-range");
    }

    @Test
    @Tag("slow")
    void aLongRangeOfADamagedBlobBreaksOff() {
        assertThatThrownBy(() -> readDamaged("bytes=0-" + (DAMAGED + 20_000)))
                .isInstanceOfAny(EOFException.class, SocketException.class);
    }

    /** Random bytes are stored without compression. So a flipped bit inflates well, and only the hash shows it. */
    private static Wire.Answer readDamaged(String range) throws IOException {
        Repo own = Repo.create(repo.node());
        git.run("push", "--quiet", own.url(), commit + ":refs/heads/main");
        String url = "/api/v1" + own.path("/blobs/" + sha("large"));
        try (Wire wire = new Wire(own.node());
                DirectoryStream<Path> packs =
                        Files.newDirectoryStream(own.directory().resolve("objects/pack"), "*.pack")) {
            // The node checks the entry's CRC on the first read only.
            wire.send("GET", url, "Range: bytes=0-0\r\n", new byte[0]).expect(206);
            SilentDamage.flipBit(packs.iterator().next(), DAMAGED, 0);
            return wire.send("GET", url, "Range: " + range + "\r\n", new byte[0]);
        } finally {
            own.node().api().delete(own.path(""));
        }
    }

    private static String sha(String path) {
        return git.run("rev-parse", commit + ":" + path);
    }

    private static ValidatableResponse get(String sha, Map<String, String> headers) {
        return repo.node()
                .api()
                .request()
                .headers(headers)
                .get(repo.path("/blobs/" + sha))
                .then();
    }
}
