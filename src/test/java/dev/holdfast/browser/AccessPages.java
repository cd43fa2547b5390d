package dev.holdfast.browser;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.hamcrest.Matchers.equalTo;

import com.microsoft.playwright.Response;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** Who gets into the console, and what each may see and do. */
abstract class AccessPages extends InBrowser {
    @Test
    void onlyAValidTokenSignsInAndItIsKeptInTheTabAlone() {
        go("/jobs");
        page.getByLabel("Token").fill("wrong");
        button("Sign in").click();
        assertThat(page.locator("form").getByRole(AriaRole.ALERT)).containsText("The token is unknown");

        page.getByLabel("Token").fill(" " + node.token() + " ");
        button("Sign in").click();
        assertThat(title()).hasText("Jobs");
        page.reload();
        assertThat(title()).hasText("Jobs");
        Assertions.assertThat(page.context().cookies()).isEmpty();
        Assertions.assertThat(page.evaluate("localStorage.length")).isEqualTo(0);

        button("Sign out").click();
        assertThat(title()).hasText("Sign in");
        Assertions.assertThat(page.evaluate("sessionStorage.length")).isEqualTo(0);
    }

    @Test
    void aTokenThatExpiresReturnsToSignIn() {
        open("/repositories", Installation.token(Map.of("name", "brief", "scope", "read")));

        assertThat(title()).hasText("Repositories");

        node.stores().sql("UPDATE tokens SET expires_at = now() WHERE name = 'brief'");
        refresh();

        assertThat(title()).hasText("Sign in");
        assertThat(page.locator("form").getByRole(AriaRole.ALERT)).containsText("The token expired");
    }

    @Test
    void aReadOnlyTokenIsOfferedNoAction() {
        Repo repo = Installation.repository("read-only.git");
        Installation.killPin(repo);

        open("/", Installation.token(Map.of("name", "viewer", "scope", "read")));
        assertThat(region("Needs attention")).containsText("dead job");
        assertThat(page.locator("main button")).hasCount(0);
        assertThat(link("Migrations")).hasCount(0);

        link("Jobs").click();
        assertThat(region("Dead jobs")).containsText("read-only.git");
        assertThat(page.locator("main button")).hasCount(0);

        link("read-only.git").first().click();
        assertThat(region("Unfinished jobs")).containsText("Dead");
        assertThat(page.locator("main button")).hasText(new String[] {"Copy", "Copy"});
        link("Pins").click();
        assertThat(region("Pins")).containsText("Dead");
        assertThat(page.locator("main button")).hasCount(0);
        go("/tokens");
        assertThat(title()).hasText("Not allowed");
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void aLimitedAdminSeesAndChangesOnlyItsRepositories() {
        Repo own = Installation.repository("own.git");

        open("/", Installation.token(Map.of("name", "team", "scope", "admin", "repository_ids", List.of(own.id()))));
        assertThat(region("Keep-around")).isVisible();
        assertThat(region("Nodes")).hasCount(0);
        assertThat(page.locator("main button")).hasCount(0);

        link("Repositories").click();
        assertThat(rows("By name").getByRole(AriaRole.LINK)).hasText(new String[] {"own.git"});
        link("own.git").click();
        assertThat(button("Keep-around mode")).isVisible();
        assertThat(button("Rename")).hasCount(0);

        go(Installation.HALVED.path(""));
        assertThat(title()).hasText("Not found");
    }

    @Test
    void aLimitedTokenFindsItsRepositoryInAnyStorageAndIsToldWhenItCannotBeRead() {
        Repo repo = Installation.repository("far.git");
        Installation.commit(repo, "main", "Far away");
        String token = Installation.tokenFor("read", repo);
        node.stores().sql("UPDATE repositories SET virtual_storage = 'far' WHERE id = ?", repo.id());

        open("/repositories", token);
        assertThat(rows("By name")).containsText("far.git" + repo.id() + "far");
        link("Overview").click();
        assertThat(region("Needs attention")).containsText("Nothing that this token can see needs attention.");

        page.route("**/commits/HEAD*", overloaded -> overloaded.fulfill(new Route.FulfillOptions().setStatus(429)));
        try {
            refresh();
            assertThat(region("Needs attention")).containsText("Unknownfar.git It could not be checked.");
        } finally {
            page.unrouteAll();
        }

        Faults.during(Faults.movedAway(repo.directory()), () -> {
            refresh();
            assertThat(region("Needs attention")).containsText(Pattern.compile("Actfar.git .*It cannot be read"));
            link("far.git").click();
            assertThat(page.locator("main .note.bad").first())
                    .containsText(Pattern.compile("cannot be read|A read has just failed"));
        });
        node.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void aPageOfAnotherOriginCanNeitherActNorFrameTheConsole() throws IOException {
        Repo repo = Installation.repository("coveted.git");
        String rename = node.url() + "/api/v1/repositories/rename";
        HttpServer other = serve("""
                <iframe src="%s/"></iframe>
                <form method="post" enctype="text/plain" action="%s">
                  <input name='{"from": "coveted.git", "to": "taken' value='"}'><button>Send</button>
                </form>""".formatted(node.url(), rename));
        try {
            open("/");
            assertThat(title()).hasText("Overview");
            Assertions.assertThat(faults).isEmpty();

            page.navigate("http://127.0.0.1:" + other.getAddress().getPort());
            Assertions.assertThat(page.frames().get(1).url()).startsWith("chrome-error:");
            Object withHeader = page.evaluate("""
                    url => fetch(url, {method: 'POST', credentials: 'include', headers: {Authorization: 'Bearer x'}})
                      .then(() => 'sent', () => 'blocked')""", rename);
            Assertions.assertThat(withHeader).isEqualTo("blocked");
            Response answer = page.waitForResponse(rename, () -> button("Send").click());
            Assertions.assertThat(answer.status()).isEqualTo(401);
            repo.get("").body("relative_path", equalTo("coveted.git"));

            // They are the other page's.
            faults.clear();
            go("/");
            assertThat(button("Sign out")).isVisible();
        } finally {
            other.stop(0);
        }
    }

    private static HttpServer serve(String html) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(html.getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        return server;
    }
}
