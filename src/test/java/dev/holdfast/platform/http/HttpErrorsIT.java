package dev.holdfast.platform.http;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Repo;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How any call answers bad input, shown on the token calls. */
class HttpErrorsIT {
    private static final String VALID = "{\"name\": \"é\", \"scope\": \"read\"}";
    private static final int LIMIT = 4 << 20;

    private final Node node = Node.shared();
    private final Api api = node.api();

    @Test
    void anUnknownPathIsNotFound() {
        problem(api.get("/nothing"), 404, "not_found");
        problem(api.get("/tokens/1/nothing"), 404, "not_found");
        problem(api.get(node.url() + "/nothing/at/all"), 404, "not_found");
    }

    @Test
    void aWrongMethodIsRefused() {
        problem(api.patch("/tokens", "{}"), 405, "invalid_argument").body("status", equalTo(405));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                         | name
            null                                                       | body
            ' '                                                        | body
            []                                                         | body
            "text"                                                     | body
            {"name": "a", "scope": "read"                              | body
            {"name": "a", "scope": "read"} x                           | body
            {"name": "a", "scope": "read"} {}                          | body
            {"name": "a", "scope": "read", "colour": 1}                | colour
            {"name": "a", "name": "b", "scope": "read"}                | name
            {"name": 1, "scope": "read"}                               | name
            {"name": true, "scope": "read"}                            | name
            {"name": {}, "scope": "read"}                              | name
            {"name": "a\\u0000", "scope": "read"}                      | name
            {"name": "a"}                                              | scope
            {"name": "a", "scope": "root"}                             | scope
            {"name": "a", "scope": 2}                                  | scope
            {"name": "a", "scope": "2"}                                | scope
            {"name": "a", "scope": ""}                                 | scope
            {"name": "a", "scope": "read", "repository_ids": 1}        | repository_ids
            {"name": "a", "scope": "read", "repository_ids": []}       | repository_ids
            {"name": "a", "scope": "read", "repository_ids": [null]}   | repository_ids
            {"name": "a", "scope": "read", "repository_ids": [1, 1.5]} | repository_ids[1]
            {"name": "a", "scope": "read", "repository_ids": ["1"]}    | repository_ids[0]
            {"name": "a", "repository_ids": [99999999999999999999]}    | repository_ids[0]
            {"name": "a", "scope": "read", "expires_at": 4102444800}   | expires_at
            {"name": "a", "scope": "read", "expires_at": "tomorrow"}   | expires_at
            {"name": "a", "expires_at": "+999999-01-01T00:00:00Z"}     | expires_at
            """)
    void aBadBodyIsRefusedByField(String body, String field) {
        assertThat(invalid(api.post("/tokens", body), field).extract().asString())
                .doesNotContain("java.", "dev.holdfast");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"application/x-www-form-urlencoded", "text/plain", "application/json; charset=utf-8", "nonsense"
            })
    void aBodyIsJsonWhateverItsTypeSays(String type) throws Exception {
        HttpResponse<String> answer =
                send(post().header("Content-Type", type).POST(BodyPublishers.ofString("\uFEFF" + VALID + "\r\n")));

        assertThat(answer.statusCode()).isEqualTo(201);
        assertThat(answer.body()).contains("\"é\"");
    }

    @Test
    void aClientThatWaitsForLeaveToSendGetsIt() throws Exception {
        assertThat(send(post().expectContinue(true).POST(BodyPublishers.ofString(VALID)))
                        .statusCode())
                .isEqualTo(201);
    }

    @ParameterizedTest
    @CsvSource({"false, 0, 201", "false, 1, 413", "true, 0, 201", "true, 1, 413", "true, 20000000, 413"})
    void aBodyMayBeFourMebibytesChunkedOrNot(boolean chunked, int excess, int status) throws Exception {
        byte[] body = (VALID + " ".repeat(LIMIT - VALID.getBytes(UTF_8).length + excess)).getBytes(UTF_8);

        HttpResponse<String> answer = send(post().POST(
                        chunked
                                ? BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body))
                                : BodyPublishers.ofByteArray(body)));

        assertThat(answer.statusCode()).isEqualTo(status);
        assertThat(answer.body()).contains(status == 413 ? "too_large" : "token");
    }

    @Test
    void bodiesAndTheirLimitWorkForAClientThatAsksForHttp2() throws Exception {
        HttpClient client = HttpClient.newHttpClient();

        for (Map.Entry<String, Integer> call :
                Map.of(VALID, 201, "{", 400, " ".repeat(LIMIT + 1), 413).entrySet()) {
            HttpResponse<Void> answer = client.send(
                    post().POST(BodyPublishers.ofString(call.getKey())).build(),
                    HttpResponse.BodyHandlers.discarding());

            assertThat(answer.version()).isEqualTo(HttpClient.Version.HTTP_1_1);
            assertThat(answer.statusCode()).isEqualTo(call.getValue());
        }
    }

    @Test
    void thePortItselfLimitsNoBody() {
        assertThat(RawHttp.send(node, "POST /git/none.git/git-receive-pack", "Content-Length: " + (1L << 40)))
                .startsWith("HTTP/1.1 401");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DELETE /api/v1/tokens/abc                  | id
            DELETE /api/v1/tokens/99999999999999999999 | id
            DELETE /api/v1/tokens/%zz                  | path
            GET /api/v1/tokens?cursor=MQ&limit=ten     | limit
            GET /api/v1/events?after=1&limit=x         | limit
            GET /api/v1/events?after=x&limit=1         | after
            GET /api/v1/repositories/1/diff?context=x  | context
            GET /api/v1/repositories/x/refs?prefix=x   | id
            GET /api/v1/jobs?repository_id=x&kind=x    | repository_id
            GET /api/v1/tokens?limit=0                 | limit
            GET /api/v1/tokens?limit=1001              | limit
            GET /api/v1/tokens?cursor=!                | cursor
            GET /api/v1/tokens?prefix=100%             | prefix
            GET /api/v1/tokens?prefix=%ff              | prefix
            GET /api/v1/tokens?prefix=a;b              | prefix
            GET /api/v1/tokens?prefix=%00              | prefix
            GET /api/v1/tokens?prefix=é                | prefix
            GET /api/v1/tokens?prefix={a}              | prefix
            """)
    void aBadUrlIsRefusedByParameter(String line, String field) {
        assertThat(RawHttp.send(node, line, "Authorization: Bearer " + node.token()))
                .startsWith("HTTP/1.1 400")
                .contains("application/problem+json", "\"field\":\"" + field + "\"");
    }

    @Test
    void aNumberMayHaveWhiteSpaceAroundItAndAnEmptyOneCountsAsNone() {
        api.get("/tokens?limit=+1%0A").statusCode(200);
        api.get("/tokens?limit=").statusCode(200);
        problem(api.delete("/tokens/999999999%20"), 404, "not_found");
    }

    @Test
    void aCallWithoutABodyRefusesAnyField() {
        invalid(api.post("/migrations/999999999/pause", "{\"force\": true}"), "force");
        invalid(api.post("/migrations/999999999/pause", "[]"), "body");
        problem(api.post("/migrations/999999999/pause", "{}"), 404, "not_found");
    }

    @Test
    void theNextLinkKeepsAnOddQueryAsItWasSent() {
        String unique = UUID.randomUUID().toString();
        IntStream.range(0, 3).forEach(i -> Repo.create(node, Map.of("relative_path", unique + "a b c+%{x}é&" + i)));
        String query = "limit=2&prefix=" + unique + "a+b%20c%2B%25%7Bx%7D%C3%A9%26";

        assertThat(api.get("/repositories?" + query).extract().header("Link"))
                .startsWith("<" + node.url() + "/api/v1/repositories?" + query + "&cursor=");
        assertThat(api.list("/repositories?" + query)).hasSize(3).doesNotHaveDuplicates();
    }

    private HttpRequest.Builder post() {
        return HttpRequest.newBuilder(URI.create(api.baseUrl() + "/tokens"))
                .header("Authorization", "Bearer " + node.token());
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .send(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
