package dev.holdfast.platform.access;

import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Repo;
import io.restassured.response.Response;
import io.restassured.specification.RequestSpecification;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Walks every route of the OpenAPI document, and Git's, with tokens that must not get through. */
class RoutesIT {
    /** What a route does about a token that has the scope but is limited to other repositories. */
    private enum Others {
        /** 404, in the same words as for what does not exist. */
        ARE_NOT_FOUND,
        /** 200, without a trace of them. */
        ARE_LEFT_OUT,
        /** 403: it concerns the whole installation. */
        ARE_FORBIDDEN
    }

    private record Rule(Scope scope, Others others) {}

    private static final Map<String, Rule> RULES = new HashMap<>();

    static {
        rule(Scope.READ, Others.ARE_NOT_FOUND, """
                getRepository lookUpRepository getCommit getRawCommit getRetainers listRootDirectory getFile getDiff listRefs listRefChanges
                listCommits listBranches getBranch listTags getTag getBlob compare listChanges getBlame search getArchive
                listPins getPin listPinOwners listReplicas listLosses getJob getNote
                getInterdiff getRules listForks getObjectRetainers""");
        rule(Scope.PUSH, Others.ARE_NOT_FOUND, "createCommit createBlob createTag merge");
        rule(
                Scope.READ,
                Others.ARE_LEFT_OUT,
                "listRepositories listJobs countJobs listEvents listNotes getSettings getCurrentToken");
        rule(Scope.READ, Others.ARE_LEFT_OUT, "listDataloss listNodeHealth findRevision");
        rule(
                Scope.WRITE,
                Others.ARE_NOT_FOUND,
                "updateRefs rewind releasePins createNote updateNote deleteNote resolveDiscussion unresolveDiscussion");
        rule(Scope.WRITE, Others.ARE_LEFT_OUT, "keepAround importNotes");
        rule(Scope.ADMIN, Others.ARE_NOT_FOUND, """
                updateRepository renameRepository deleteRepository deleteRepositoryByName housekeep verifyRepository backUpRepository
                acceptDataloss retryJob runJob putRules undeleteRepository""");
        rule(Scope.ADMIN, Others.ARE_LEFT_OUT, "retryJobs");
        rule(Scope.ADMIN, Others.ARE_FORBIDDEN, """
                createRepository restoreRepository adoptRepository updateSettings createToken listTokens revokeToken
                listNodes updateNode forgetNode listUntracked listActivity forkRepository importRepository adoptUntracked setReplicationFactor
                createWebhook listWebhooks getWebhook updateWebhook deleteWebhook redeliverWebhook retryWebhook
                createMigration listMigrations getMigration listMigrationBatches retuneMigration pauseMigration resumeMigration
                retryMigration cancelMigration finalizeMigration tightenMigration dropMigrationGuard""");
    }

    private static final String HIDDEN = "classified";
    private static final Map<Scope, String> UNLIMITED = new EnumMap<>(Scope.class);

    private static Node node;
    private static Repo own;
    private static Api stranger;
    private static Things hidden;
    private static Things absent;
    private static List<Route> routes;

    /** What a request can name. */
    private record Things(long repository, String name, String sha, long job, long note, String discussion) {}

    private record Route(String method, String path, String name, JsonNode example) {}

    @BeforeAll
    static void prepare() throws IOException {
        node = Node.shared();
        own = Repo.create(node);
        stranger =
                node.api().as(token(Map.of("name", "stranger", "scope", "admin", "repository_ids", List.of(own.id()))));
        Stream.of(Scope.READ, Scope.PUSH, Scope.WRITE)
                .forEach(scope -> UNLIMITED.put(scope, token(Map.of("name", "weak", "scope", scope.label()))));

        Repo repo = Repo.create(node, Map.of("relative_path", HIDDEN + ".git"));
        String sha = repo.pushCommits("main", 1).get(0);
        long note = node.api()
                .post("/notes", note(repo.id(), sha, HIDDEN))
                .statusCode(201)
                .extract()
                .jsonPath()
                .getLong("id");
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        long job = repo.pin(HIDDEN, "2".repeat(40))
                .statusCode(202)
                .extract()
                .jsonPath()
                .getLong("results[0].job_id");
        hidden = new Things(repo.id(), HIDDEN + ".git", sha, job, note, HIDDEN);
        absent = new Things(1L << 40, "absent.git", sha, 1L << 41, 1L << 42, "absent");

        routes = new ArrayList<>();
        JsonNode document = new ObjectMapper()
                .readTree(new Api(node.url(), null)
                        .get("/q/openapi?format=json")
                        .extract()
                        .asString());
        document.get("paths")
                .forEachEntry((path, item) -> item.forEachEntry((method, operation) -> routes.add(new Route(
                        method,
                        path.replace("/api/v1", ""),
                        operation.path("operationId").asText(path),
                        operation.at("/requestBody/content/application~1json/example")))));
    }

    @AfterAll
    static void cleanUp() {
        node.api().delete("/repositories/" + hidden.repository()).statusCode(204);
    }

    @Test
    void everyRouteHasARuleAndEveryRuleARoute() {
        assertThat(routes).map(Route::name).containsExactlyInAnyOrderElementsOf(RULES.keySet());
    }

    @Test
    void noRouteAnswersWithoutAToken() {
        assertThat(routes)
                .allSatisfy(route -> assertThat(call(stranger.as(null), route, hidden))
                        .startsWith("401")
                        .contains("unauthenticated"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/a-new-route", "/api/v2/tokens", "/git", "/peer", "/console/data", "/q/metrics"})
    void aPathThatIsNotListedAsPublicNeedsAToken(String path) {
        for (String method : List.of("GET", "POST", "OPTIONS")) {
            assertThat(RawHttp.send(node, method + " " + path)).as(method).startsWith("HTTP/1.1 401");
        }
    }

    @Test
    void anUnknownPathIsNotFoundOnlyWithATokenAndBecomesNoLabel() {
        problem(stranger.as(null).get(node.url() + "/never-routed"), 401, "unauthenticated");
        problem(stranger.get(node.url() + "/never-routed"), 404, "not_found");
        assertThat(node.management().get("/q/metrics").extract().asString()).doesNotContain("never-routed");
    }

    /** A single node has no routes for peers, so a request that gets past authentication finds nothing there. */
    @ParameterizedTest
    @CsvSource({
        "/, 200",
        "/console/main.js, 200",
        "/console/views/sign-in.js, 200",
        "/console/console.css, 200",
        "/console/logo.svg, 200",
        "/q/openapi, 200",
        "/q/openapi.json, 200",
        "/q/openapi.yaml, 200",
        "/q/swagger-ui, 302",
        "/q/swagger-ui/, 200",
        "/q/swagger-ui/swagger-ui.css, 200",
        "/peer/tls, 404"
    })
    void aPublicPathNeedsNoToken(String path, int status) {
        assertThat(RawHttp.send(node, "GET " + path)).startsWith("HTTP/1.1 " + status);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/console/../api/v1/tokens",
                "/console/%2e%2e/api/v1/tokens",
                "/console/..%2fapi/v1/tokens",
                "/console/main.js/../../api/v1/tokens",
                "/q/swagger-ui/../../api/v1/tokens",
                "/q/openapi;/../../api/v1/tokens",
                "/peer/../git/default/a.git/info/refs",
                "/api/v1/tokens?/console/main.js",
                "/api/v1/console/main.js",
                "/q/openapi-and-more",
                "/API/v1/tokens",
                "/Git/default/a.git/info/refs",
                "/Console/main.js",
                "/PEER/tls"
            })
    void aPathThatOnlyLooksPublicNeedsAToken(String path) {
        assertThat(RawHttp.send(node, "GET " + path)).startsWith("HTTP/1.1 401");
    }

    @Test
    void noRouteAnswersATokenThatIsTooWeak() {
        assertThat(routes)
                .filteredOn(route -> RULES.get(route.name()).scope() != Scope.READ)
                .allSatisfy(route -> {
                    Scope weaker = UNLIMITED.keySet().stream()
                            .filter(scope ->
                                    scope.compareTo(RULES.get(route.name()).scope()) < 0)
                            .max(Comparator.naturalOrder())
                            .orElseThrow();
                    assertThat(call(stranger.as(UNLIMITED.get(weaker)), route, hidden))
                            .startsWith("403")
                            .contains("forbidden");
                });
    }

    @Test
    void noRouteTellsAnotherRepositorysTokenThatThisOneExists() {
        assertThat(routes).allSatisfy(route -> {
            String answer = call(stranger, route, hidden);
            assertThat(answer)
                    .startsWith(
                            switch (RULES.get(route.name()).others()) {
                                case ARE_NOT_FOUND -> "404";
                                case ARE_LEFT_OUT -> "200";
                                case ARE_FORBIDDEN -> "403";
                            });
            assertThat(unnamed(answer)).isEqualTo(unnamed(call(stranger, route, absent)));
        });
        for (String list : List.of("/repositories", "/events", "/jobs", "/notes")) {
            String field = list.equals("/repositories") ? "id" : "repository_id";
            assertThat(stranger.list(list))
                    .as(list)
                    .allMatch(item -> item.get(field) instanceof Number id && id.longValue() == own.id());
        }
        stranger.get("/jobs/counts").body("$", empty());
        node.api().get("/notes/" + hidden.note()).body("body", equalTo(HIDDEN));
    }

    @Test
    void nothingCanBeCopiedFromARepositoryThatTheTokenCannotSee() {
        for (long from : List.of(hidden.repository(), absent.repository())) {
            List<?> updates = List.of(Map.of("name", "refs/heads/copy", "new_sha", hidden.sha()));
            List<?> into = List.of(Map.of("id", own.id()));
            Stream.of(
                            stranger.post(
                                    own.path("/ref-transactions"),
                                    Map.of("updates", updates, "from_repository_id", from)),
                            stranger.post(
                                    "/keep-around",
                                    Map.of(
                                            "repositories",
                                            into,
                                            "shas",
                                            List.of(hidden.sha()),
                                            "from_repository_id",
                                            from)))
                    .forEach(answer -> problem(answer, 404, "repository_not_found")
                            .body("detail", equalTo("There is no repository " + from + ".")));
        }
        problem(own.get("/commits/" + hidden.sha()), 404, "not_found");
    }

    @Test
    void gitsRoutesRefuseTheSameTokens() {
        for (String service : List.of("git-upload-pack", "git-receive-pack")) {
            for (String route : List.of("/info/refs?service=" + service, "/" + service)) {
                for (Function<Things, String> url : List.<Function<Things, String>>of(
                        things -> "-/" + things.repository() + ".git", things -> "default/" + things.name())) {
                    assertThat(git(null, url.apply(hidden) + route, service)).startsWith("401");
                    assertThat(unnamed(git(stranger.token(), url.apply(hidden) + route, service)))
                            .startsWith("404")
                            .isEqualTo(unnamed(git(stranger.token(), url.apply(absent) + route, service)));
                    assertThat(git(UNLIMITED.get(Scope.READ), url.apply(hidden) + route, service))
                            .startsWith(service.equals("git-upload-pack") ? "200" : "403");
                }
            }
        }
    }

    private static String git(String token, String path, String service) {
        RequestSpecification request = new Api(node.url() + "/git", token).request();
        return summary(
                path.contains("?")
                        ? request.get("/" + path)
                        : request.contentType("application/x-" + service + "-request")
                                .body("0000".getBytes(UTF_8))
                                .post("/" + path));
    }

    /** A request that would be valid, and that names these things wherever it can. */
    private static String call(Api api, Route route, Things things) {
        Object id = switch (route.path().split("/", -1)[1]) {
            case "jobs" -> things.job();
            case "notes" -> things.note();
            case "discussions" -> things.discussion();
            default -> things.repository();
        };
        String path = route.path()
                .replace("{id}", id.toString())
                .replace("{sha}", things.sha())
                .replace("{rev}", things.sha())
                .replace("{path}", "file")
                .replace("{name}", node.name());
        String query = switch (route.name()) {
            case "lookUpRepository", "deleteRepositoryByName", "restoreRepository" -> "?relative_path=" + things.name();
            case "listRepositories" -> "?prefix=" + things.name();
            case "listJobs", "retryJobs", "listEvents" -> "?repository_id=" + things.repository();
            case "listNotes" -> "?discussion_id=" + things.discussion();
            case "compare" -> "?base=main&head=main";
            case "getInterdiff" -> "?old_base=main&old_head=main&new_base=main&new_head=main";
            case "findRevision" -> "?rev=" + things.sha();
            case "getBlame" -> "?path=file";
            case "search" -> "?q=text";
            case "getDiff", "listChanges" -> "?from=" + things.sha() + "&to=" + things.sha();
            case "releasePins" -> "?owner=" + HIDDEN;
            default -> "";
        };
        Object body = switch (route.name()) {
            case "importRepository" -> Map.of("relative_path", things.name(), "url", node.url() + "/git/none.git");
            case "renameRepository" -> Map.of("from", things.name(), "to", "taken-away.git");
            case "keepAround" ->
                Map.of(
                        "repositories",
                        List.of(Map.of("id", things.repository()), Map.of("relative_path", things.name())),
                        "shas",
                        List.of(things.sha()));
            case "createNote", "importNotes" -> note(things.repository(), things.sha(), things.discussion());
            default -> route.example().toString();
        };
        return summary(api.request().contentType("application/json").body(body).request(route.method(), path + query));
    }

    private static String summary(Response response) {
        return response.statusCode() + " " + response.asString();
    }

    /** Without the echo of what was asked for. */
    private static String unnamed(String answer) {
        return answer.substring(0, 3)
                + answer.substring(3).replaceAll("\\d+", "#").replaceAll(HIDDEN + "|absent", "#");
    }

    private static Map<String, ?> note(long repository, String sha, String discussion) {
        return Map.of(
                "noteable",
                Map.of("type", "commit", "id", sha),
                "project_id",
                1,
                "author",
                "reviewer",
                "body",
                HIDDEN,
                "discussion_id",
                discussion,
                "position",
                Map.of("repository_id", repository, "head_sha", sha));
    }

    private static String token(Map<String, ?> body) {
        return node.api().post("/tokens", body).statusCode(201).extract().path("token");
    }

    private static void rule(Scope scope, Others others, String operations) {
        Stream.of(operations.split("\\s+")).forEach(name -> RULES.put(name, new Rule(scope, others)));
    }
}
