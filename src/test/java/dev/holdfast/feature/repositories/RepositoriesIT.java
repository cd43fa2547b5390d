package dev.holdfast.feature.repositories;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Identity: create, look up, list, rename and delete. */
class RepositoriesIT {
    private static final int RACERS = 8;

    private final Node node = Node.shared();
    private final Api api = node.api();
    private final String team = UUID.randomUUID() + "/";

    @Test
    void aRepositoryIsFoundByItsIdAndByItsExactName() {
        Repo repo = create("App.git");

        repo.get("")
                .statusCode(200)
                .body(
                        "relative_path", equalTo(team + "App.git"),
                        "virtual_storage", equalTo("default"),
                        "generation", equalTo(0),
                        "replication_factor", equalTo(1),
                        "stable_clone_url", equalTo(repo.url()));
        assertThat(idOf("App.git")).isEqualTo(repo.id());
        assertThat(repo.directory()).isDirectory().hasFileName(Long.toString(repo.id()));
        problem(lookUp("app.git"), 404, "repository_not_found");
        problem(api.post("/repositories", Map.of("relative_path", team + "App.git")), 409, "already_exists");
    }

    @Test
    void oddNamesAreListedPageByPageAndCloned() {
        String prefix = "a b&c=d+e%f;é>,\"/";
        List<String> names = Stream.of(
                        "%2F",
                        "-/1.git",
                        "?#",
                        "@hashed/6b/86.git",
                        "[x]*",
                        "a\\b",
                        "info/refs",
                        "it's_",
                        "x/git-upload-pack",
                        "équipe/my app",
                        "😀" + "é".repeat(480))
                .map(prefix::concat)
                .toList();
        names.forEach(this::create);
        create("a b&c=d+e_f");

        List<Map<String, Object>> listed = api.list("/repositories?limit=2&prefix={}", team + prefix);

        assertThat(listed)
                .extracting(item -> item.get("relative_path"))
                .isEqualTo(names.stream().map(team::concat).toList());
        Git git = Git.init(node.token());
        String sha = git.commit("first");
        for (Map<String, Object> item : listed) {
            git.run("push", (String) item.get("clone_url"), "main");
            assertThat(git.run("ls-remote", (String) item.get("stable_clone_url"), "main"))
                    .startsWith(sha);
        }
    }

    @Test
    void aRenameTouchesNoFile() throws IOException {
        Repo repo = create("old");
        String sha = repo.pushCommits("main", 1).get(0);
        String oldUrl = repo.get("").extract().path("clone_url");
        repo.refs();
        Map<Path, FileTime> before = times(repo.directory());

        repo.patch(Map.of("relative_path", team + "middle")).statusCode(200);
        String newUrl = rename("middle", "new").statusCode(200).extract().path("clone_url");

        assertThat(times(repo.directory())).isEqualTo(before);
        assertThat(idOf("new")).isEqualTo(repo.id());
        problem(rename("middle", "other"), 404, "repository_not_found");
        Git git = Git.empty(node.token());
        assertThat(git.run("ls-remote", newUrl)).contains(sha);
        assertThat(git.attempt("ls-remote", oldUrl).err()).contains("not found");
    }

    @Test
    void racingCreatesHaveOneWinner() throws Exception {
        assertThat(race(racer -> api.post("/repositories", Map.of("relative_path", team + "one"))))
                .containsOnly(201, 409)
                .containsOnlyOnce(201);
    }

    @Test
    void racingRenamesHaveOneWinner() throws Exception {
        IntStream.range(0, RACERS).forEach(racer -> create("from" + racer));

        assertThat(race(racer -> rename("from" + racer, "prize")))
                .containsOnly(200, 409)
                .containsOnlyOnce(200);
        assertThat(race(racer -> rename("prize", "to" + racer)))
                .containsOnly(200, 404)
                .containsOnlyOnce(200);
        assertThat(api.list("/repositories?prefix={}", team)).hasSize(RACERS);
    }

    @Test
    void aChangeHonoursIfMatch() {
        Repo repo = create("app");
        String etag = repo.get("").extract().header("ETag");
        Supplier<ValidatableResponse> change = () -> api.request()
                .header("If-Match", etag)
                .contentType("application/json")
                .body(Map.of("default_branch", "trunk"))
                .patch(repo.path(""))
                .then();

        change.get().statusCode(200).body("default_branch", equalTo("trunk"));

        problem(change.get(), 412, "precondition_failed");
        problem(api.request().header("If-Match", etag).delete(repo.path("")).then(), 412, "precondition_failed");
    }

    @Test
    void whatAChangeLeavesOutStaysAndANullModeIsCleared() {
        Repo repo = create("app");
        repo.patch(Map.of("keep_around_mode", "once")).statusCode(200);

        repo.patch(Map.of("default_branch", "refs/heads/trunk")).body("keep_around_mode", equalTo("once"));
        repo.patch("{\"keep_around_mode\": null}")
                .body("keep_around_mode", nullValue(), "default_branch", equalTo("trunk"));
    }

    @Test
    void aDeletedNameGetsANewEmptyRepository() {
        Repo old = create("app");
        List<String> shas = old.pushCommits("main", 2);
        old.pin("review", shas.get(0)).statusCode(200);
        old.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        old.pin("review", shas.get(1)).statusCode(202);

        api.delete("/repositories?relative_path={}", team + "app").statusCode(204);
        Repo fresh = create("app");

        assertThat(fresh.id()).isGreaterThan(old.id());
        assertThat(fresh.refs()).isEmpty();
        assertThat(fresh.canFetch(shas.get(0))).isFalse();
        assertThat(api.list(fresh.path("/pins"))).isEmpty();
        assertThat(api.list("/jobs?state=pending&repository_id={}", old.id()))
                .extracting(job -> job.get("kind"))
                .containsOnly("removal");
        problem(old.get(""), 404, "repository_not_found");
        problem(api.delete(old.path("")), 404, "repository_not_found");
        problem(old.post("/housekeeping", Map.of()), 404, "repository_not_found");
    }

    @Test
    void aBadNameIsRefusedWhereverItIsGiven() {
        Repo repo = create("app");
        for (String bad : List.of("", "/a", "a/", "a//b", ".", "a/../b", "a\nb", "a\0b", "é".repeat(513))) {
            invalid(api.post("/repositories", Map.of("relative_path", bad)), "relative_path");
            invalid(repo.patch(Map.of("relative_path", bad)), "relative_path");
            invalid(api.post("/repositories/rename", Map.of("from", team + "app", "to", bad)), "to");
            invalid(api.get("/repositories/lookup?relative_path={}", bad), "relative_path");
            invalid(api.delete("/repositories?relative_path={}", bad), "relative_path");
        }
        assertThat(idOf("app")).isEqualTo(repo.id());
    }

    @Test
    void aBadFieldIsNamedAndNothingChanges() {
        Repo repo = create("app");
        List<Map.Entry<String, Object>> fields = List.of(
                Map.entry("default_branch", "a..b"),
                Map.entry("default_branch", "HEAD"),
                Map.entry("default_branch", ""),
                Map.entry("replication_factor", 0),
                Map.entry("replication_factor", 1e30),
                Map.entry("replication_factor", "three"),
                Map.entry("virtual_storage", "nowhere"),
                Map.entry("keep_around_mode", "sometimes"),
                Map.entry("keep_around_mode", List.of()),
                Map.entry("colour", "blue"));
        for (Map.Entry<String, Object> field : fields) {
            Map<String, Object> body = Map.of("relative_path", team + "other", field.getKey(), field.getValue());
            invalid(api.post("/repositories", body), field.getKey());
            invalid(repo.patch(body), field.getKey());
        }
        invalid(api.post("/repositories", "{}"), "relative_path");
        invalid(api.post("/repositories/rename", "{}"), "from");
        invalid(api.delete("/repositories"), "relative_path");
        invalid(api.get("/repositories?limit=1001"), "limit");
        invalid(api.get("/repositories?cursor=*"), "cursor");
        invalid(api.get("/repositories?prefix=%0A"), "prefix");
        invalid(api.get("/repositories/seven"), "id");
        invalid(repo.post("/housekeeping", Map.of("grace_seconds", -1)), "grace_seconds");
        invalid(repo.post("/housekeeping", Map.of("grace_seconds", Long.MAX_VALUE)), "grace_seconds");
        assertThat(api.list("/repositories?prefix={}", team))
                .extracting(item -> item.get("relative_path"))
                .containsExactly(team + "app");
    }

    private Repo create(String name) {
        return Repo.create(node, Map.of("relative_path", team + name));
    }

    private ValidatableResponse lookUp(String name) {
        return api.get("/repositories/lookup?relative_path={}", team + name);
    }

    private long idOf(String name) {
        return lookUp(name).statusCode(200).extract().jsonPath().getLong("id");
    }

    private ValidatableResponse rename(String from, String to) {
        return api.post("/repositories/rename", Map.of("from", team + from, "to", team + to));
    }

    private static List<Integer> race(Function<Integer, ValidatableResponse> call) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(RACERS);
        try {
            return threads
                    .invokeAll(IntStream.range(0, RACERS)
                            .<Callable<Integer>>mapToObj(
                                    racer -> () -> call.apply(racer).extract().statusCode())
                            .toList())
                    .stream()
                    .map(status -> Unchecked.get(status::get))
                    .toList();
        } finally {
            threads.shutdown();
        }
    }

    private static Map<Path, FileTime> times(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.collect(
                    Collectors.toMap(file -> file, file -> Unchecked.get(() -> Files.getLastModifiedTime(file))));
        }
    }
}
