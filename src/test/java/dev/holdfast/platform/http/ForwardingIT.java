package dev.holdfast.platform.http;

import static dev.holdfast.harness.Api.invalid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.startsWith;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.NotInProduction;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Repo;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Links and clone URLs behind a proxy that ends TLS. */
class ForwardingIT {
    private final Node node = Node.shared();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            X-Forwarded-Proto: https                                        | https
            x-forwarded-proto: HTTPS                                        | https
            X-Forwarded-Proto: https, http                                  | https
            X-Forwarded-Proto: http,https                                   | https
            X-Forwarded-Ssl: on                                             | https
            X-Forwarded-Scheme: https                                       | https
            Forwarded: for=192.0.2.1;proto=https;host=other.invalid         | https
            Forwarded: for=192.0.2.1;proto=http, for=192.0.2.2;proto="https" | https
            X-Forwarded-Proto: http                                         | http
            X-Forwarded-Proto: https://other.invalid/?                      | http
            Forwarded: host=other.invalid                                   | http
            """)
    void aForwardingHeaderRaisesTheSchemeAndNeverMovesTheHost(String header, String scheme) {
        String prefix = UUID.randomUUID().toString();
        Repo first = Repo.create(node, Map.of("relative_path", prefix + "/a.git"));
        Repo.create(node, Map.of("relative_path", prefix + "/b.git"));
        String origin = scheme + "://127.0.0.1";

        assertThat(get("/api/v1/repositories?limit=1&prefix=" + prefix, header))
                .contains(
                        "Link: <" + origin + "/api/v1/repositories?limit=1&prefix=" + prefix + "&cursor=",
                        "\"clone_url\":\"" + origin + "/git/default/" + prefix + "/a.git\"",
                        "\"stable_clone_url\":\"" + origin + "/git/-/" + first.id() + ".git\"")
                .doesNotContain("other.invalid");
    }

    @Test
    @NotInProduction("The test plays the proxy, and nginx replaces its X-Forwarded-Proto")
    void aNewRepositoryAndEveryRedirectKeepTheScheme() {
        node.api()
                .request()
                .header("X-Forwarded-Proto", "https")
                .contentType("application/json")
                .body(Map.of("relative_path", UUID.randomUUID() + ".git"))
                .post("/repositories")
                .then()
                .statusCode(201)
                .header("Location", startsWith("/api/v1/repositories/"))
                .body("clone_url", startsWith(node.url().replace("http:", "https:") + "/git/"));
        assertThat(get("/q/swagger-ui", "X-Forwarded-Proto: https")).containsIgnoringCase("location: /q/swagger-ui/");
    }

    @Test
    void aHostThatHidesAnotherIsRefused() {
        invalid(
                node.api()
                        .request()
                        .header("Host", "git.example@other.invalid")
                        .get("/repositories")
                        .then(),
                "Host");
    }

    private String get(String path, String header) {
        return RawHttp.send(
                node,
                "GET " + path,
                "Authorization: Bearer " + node.token(),
                "X-Forwarded-Host: other.invalid",
                "X-Forwarded-Server: other.invalid",
                "X-Forwarded-Port: 1",
                "X-Forwarded-Prefix: //other.invalid",
                header);
    }
}
