package dev.holdfast.platform.http;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.ApiDocument;
import dev.holdfast.harness.ApiDocument.Operation;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import dev.holdfast.platform.errors.Problem;
import io.restassured.response.ExtractableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every route refuses the parameters and methods that the OpenAPI document does not give it. */
class ContractIT {
    private final Node node = Node.shared();
    private final List<Operation> operations = ApiDocument.of(node).operations();

    @Test
    void everyRouteNamesAParameterThatIsUnknownRepeatedOrEmptyInAChange() throws IOException {
        try (Wire wire = new Wire(node)) {
            for (Operation operation : operations) {
                assertRefused(wire, operation, "colour=red", "colour");
                for (String name : operation.queryParameters()) {
                    String shouted = name.toUpperCase(Locale.ROOT);
                    assertRefused(wire, operation, name + "=1&" + name + "=1", name);
                    assertRefused(wire, operation, shouted + "=1", shouted);
                    if (!operation.method().equals("GET")) {
                        assertRefused(wire, operation, name + "=", name);
                    }
                }
            }
        }
    }

    @Test
    void theRefusalListsWhatTheCallTakesAndComesAfterTheTokenIsChecked() {
        invalid(node.api().get("/events?type=x"), "type").body("detail", containsString("after, cursor, limit"));
        invalid(node.api().get("/settings?flag"), "flag").body("detail", containsString("takes none"));
        problem(node.api().as(null).get("/events?type=x"), 401, "unauthenticated");
        assertThat(send("GET /api/v1/events;type=x")).startsWith("HTTP/1.1 404");
        assertThat(send("GET /api/v1/tokens/?%6cimit=1&")).startsWith("HTTP/1.1 200");
    }

    @Test
    void everyPathSaysWhichMethodsItTakes() {
        operations.stream()
                .collect(Collectors.groupingBy(
                        Operation::path, Collectors.mapping(Operation::method, Collectors.toCollection(TreeSet::new))))
                .forEach((path, methods) -> {
                    if (methods.contains("GET")) {
                        methods.add("HEAD");
                    }
                    Stream.of("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
                            .filter(method -> !methods.contains(method))
                            .forEach(method -> assertThat(send(method + " /api/v1" + filled(path)))
                                    .as("%s %s", method, path)
                                    .startsWith("HTTP/1.1 405")
                                    .contains("Allow: " + String.join(", ", methods) + "\r\n", "\"status\":405")
                                    .doesNotContain("\"allow\""));
                });
        assertThat(send("POST /")).startsWith("HTTP/1.1 405").contains("Allow: GET, HEAD\r\n");
    }

    @Test
    void anErrorHasExactlyTheDocumentedFields() {
        assertThat(ApiDocument.of(node)
                        .json()
                        .at("/components/schemas/Problem/properties")
                        .fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(Stream.concat(
                                Stream.of("status", "code", "retryable", "detail"), Problem.PUBLIC_FIELDS.stream())
                        .toList());
    }

    @Test
    void aFailureOfTheApiOrOfGitIsInTheLogUnderItsRequestId() throws IOException {
        Repo repo = Repo.create(node);
        String sha = repo.pushCommits("main", 1).get(0);
        Path directory = repo.directory();
        Path away = Files.move(directory, directory.resolveSibling("away-" + repo.id()));
        try {
            // More than an outage's warnings are limited to.
            for (int i = 0; i < 12; i++) {
                ExtractableResponse<?> api =
                        problem(repo.get("/commits/" + sha), 503, "unavailable").extract();
                assertThat(api.jsonPath().getMap("$")).containsOnlyKeys("status", "code", "retryable", "detail");
                assertLogged(api, "GET /api/v1" + repo.path("/commits/" + sha));
            }
            ExtractableResponse<?> git = new Api(repo.url(), node.token())
                    .get("/info/refs?service=git-upload-pack")
                    .statusCode(503)
                    .extract();
            assertThat(git.asString()).contains("(request " + git.header("X-Request-Id") + ")");
            assertLogged(git, "/info/refs");
        } finally {
            Files.move(away, directory);
            node.api().delete(repo.path("")).statusCode(204);
        }
    }

    private void assertLogged(ExtractableResponse<?> answer, String operation) {
        assertThat(node.log().lines())
                .anyMatch(line -> line.contains("Request " + answer.header("X-Request-Id") + " failed with 503")
                        && line.contains(operation));
    }

    private static void assertRefused(Wire wire, Operation operation, String query, String name) throws IOException {
        Wire.Answer answer = wire.call(operation.method(), filled(operation.path()) + "?" + query, null);

        assertThat(answer.status() + " " + answer.json().path("field").asText())
                .as("%s?%s", operation, query)
                .isEqualTo("400 " + name);
    }

    /** With values that name nothing. */
    private static String filled(String path) {
        return path.replace("{path}", "a/b").replaceAll("\\{\\w+}", "999999999");
    }

    private String send(String line) {
        return RawHttp.send(node, line, "Authorization: Bearer " + node.token());
    }
}
