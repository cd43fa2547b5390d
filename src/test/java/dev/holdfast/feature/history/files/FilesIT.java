package dev.holdfast.feature.history.files;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.emptyString;
import static org.hamcrest.Matchers.equalTo;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.feature.history.Draft;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Production;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class FilesIT {
    private static final String PAGE = "<script>alert(1)</script>";
    private static final String SUBMODULE = "1".repeat(40);
    private static final List<String> ODD_NAMES = List.of(
            "a b",
            "a+b",
            "100%",
            "%41",
            "what?",
            "#1",
            "a;b=c",
            "[x]",
            "it's",
            "say \\\"hi\\\"",
            "back\\\\slash",
            "new\\nline",
            "é☃",
            "caf\\351",
            "caf\\350",
            "...");
    private static final byte[] LARGE = new byte[9 << 20];

    private static Repo repo;
    private static String commit;

    @BeforeAll
    static void push() {
        new Random(1).nextBytes(LARGE);
        Draft draft = new Draft()
                .file("page.html", PAGE)
                .file("empty", "")
                .entry("100755", "bin/large", LARGE)
                .entry("120000", "link", "bin".getBytes(UTF_8))
                .submodule("vendor", SUBMODULE);
        ODD_NAMES.forEach(name -> draft.file("odd/" + name, name));
        repo = Repo.create(Node.shared());
        commit = draft.push(Git.init(repo.node().token()), repo);
    }

    @Test
    void aFileIsItsBytesAndNeverActiveContent() {
        file("/page.html")
                .statusCode(200)
                .contentType("application/octet-stream")
                .header("Content-Disposition", "attachment; filename*=UTF-8''page.html")
                .header("X-Content-Type-Options", "nosniff")
                .header("Content-Security-Policy", containsString("sandbox"))
                .header("Cache-Control", "private, no-cache")
                .body(equalTo(PAGE));
        file("/empty").statusCode(200).header("Content-Length", "0");
        assertThat(Arrays.equals(file("/bin%2Flarge").statusCode(200).extract().asByteArray(), LARGE))
                .isTrue();
        repo.node()
                .api()
                .request()
                .head(path("/bin/large"))
                .then()
                .statusCode(200)
                .header("Content-Length", Integer.toString(LARGE.length));
    }

    @Test
    void theRootListsEveryKindOfEntry() {
        for (String root : List.of("", "/")) {
            file(root)
                    .statusCode(200)
                    .contentType("application/json")
                    .body("name", contains("bin", "empty", "link", "odd", "page.html", "vendor"))
                    .body("type", contains("directory", "file", "symlink", "directory", "file", "submodule"))
                    .body("size", contains(null, 0, 3, null, PAGE.length(), null));
        }
        file("/bin/").header("Holdfast-Entry-Type", "directory").body("mode", contains("100755"));
    }

    @Test
    void everyOddNameIsListedInPagesAndCanBeRead() {
        List<Map<String, Object>> entries = repo.node().api().list(path("/odd?limit=5"));

        assertThat(entries.stream()
                        .map(entry -> new String(
                                file("/odd/" + entry.get("encoded_name"))
                                        .extract()
                                        .asByteArray(),
                                UTF_8)))
                .containsExactlyInAnyOrderElementsOf(ODD_NAMES);
        assertThat(entries).map(entry -> entry.get("name")).contains("é☃", "new\nline", "caf\uFFFD");
        file("/odd/a+b").body(equalTo("a+b"));
        file("/odd/a;b=c").body(equalTo("a;b=c"));
    }

    @Test
    void linksAndSubmodulesAreShownAndNotFollowed() {
        file("/link").header("Holdfast-Entry-Type", "symlink").body(equalTo("bin"));
        file("/vendor")
                .header("Holdfast-Entry-Type", "submodule")
                .body(equalTo("Subproject commit " + SUBMODULE + "\n"));
        for (String nothing : List.of("/link/large", "/vendor/README", "/page.html/x", "/Page.html")) {
            problem(file(nothing), 404, "not_found");
        }
        assumeFalse(Production.ENABLED, "nginx itself refuses a NUL in a path");
        problem(file("/%00"), 404, "not_found");
    }

    @Test
    void badRequestsAreRefused() {
        invalid(repo.get("/commits/main~1/files/empty"), "rev");
        invalid(file("?limit=0"), "limit");
        invalid(file("/odd?cursor=YQ"), "cursor");
        problem(repo.get("/commits/" + SUBMODULE + "/files"), 404, "not_found");
    }

    @Test
    void aCachedCopyIsConfirmedOnlyWhileTheCommitIsThereAndTheCallerMaySeeIt() {
        Repo own = Repo.create(repo.node());
        Api api = own.node().api();
        Git git = Git.init(api.token());
        String sha = git.commit("secret");
        git.run("push", "--quiet", own.url(), "HEAD:refs/heads/topic");
        Api stranger = api.as(
                api.post("/tokens", Map.of("name", "other", "scope", "read", "repository_ids", List.of(repo.id())))
                        .extract()
                        .path("token"));
        String base = own.path("/commits/" + sha);
        Map<String, String> etags = Stream.of(
                        base,
                        base + "/files",
                        base + "/files/file.txt",
                        own.path("/diff?from=" + "0".repeat(40) + "&to=" + sha))
                .collect(Collectors.toMap(
                        path -> path,
                        path -> api.get(path).statusCode(200).extract().header("ETag")));

        etags.forEach((path, etag) -> {
            revalidate(api, path, "\"other\", " + etag)
                    .statusCode(304)
                    .header("ETag", etag)
                    .body(emptyString());
            revalidate(api, path, "\"other\"").statusCode(200);
            problem(revalidate(stranger, path, etag), 404, "repository_not_found");
        });
        own.deleteBranch("topic");
        own.prune(0);

        etags.forEach((path, etag) -> problem(revalidate(api, path, etag), 404, "not_found"));
    }

    private static ValidatableResponse revalidate(Api api, String path, String etag) {
        return api.request().header("If-None-Match", etag).get(path).then();
    }

    private static ValidatableResponse file(String below) {
        return repo.node().api().get(path(below));
    }

    private static String path(String below) {
        return repo.path("/commits/" + commit + "/files" + below);
    }
}
