package dev.holdfast.app.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.allOf;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.not;
import static org.hamcrest.Matchers.nullValue;
import static org.hamcrest.Matchers.startsWith;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.RawHttp;
import java.util.List;
import org.junit.jupiter.api.Test;

/** How the console's files are served. This needs no browser. */
class ConsoleFilesIT {
    private final Api site = new Api(Node.shared().url(), null);

    @Test
    void thePageNeedsNoTokenAndComesWithAStrictPolicy() {
        site.get("/")
                .statusCode(200)
                .contentType(startsWith("text/html"))
                .header("X-Content-Type-Options", "nosniff")
                .header("Set-Cookie", nullValue())
                .header(
                        "Content-Security-Policy",
                        allOf(
                                containsString("default-src 'none'"),
                                containsString("frame-ancestors 'none'"),
                                containsString("require-trusted-types-for 'script'"),
                                not(containsString("unsafe"))));
        site.request().head("/").then().statusCode(200);
    }

    @Test
    void aBrowserChecksItsCopyAndIsNotSentItAgain() {
        String etag = site.get("/console/main.js")
                .statusCode(200)
                .contentType(startsWith("text/javascript"))
                .header("Cache-Control", "no-cache")
                .extract()
                .header("ETag");

        site.request()
                .header("If-None-Match", etag)
                .get("/console/main.js")
                .then()
                .statusCode(304);
        site.request()
                .header("If-None-Match", etag)
                .get("/console/api.js")
                .then()
                .statusCode(200);
    }

    @Test
    void nothingElseOnTheClassPathIsServed() {
        for (String path : List.of("absent.js", "views", "../application.properties", "..%2fapplication.properties")) {
            assertThat(RawHttp.send(
                            Node.shared(),
                            "GET /console/" + path,
                            "Authorization: Bearer " + Node.shared().token()))
                    .as(path)
                    .contains(" 404 ");
        }
    }
}
