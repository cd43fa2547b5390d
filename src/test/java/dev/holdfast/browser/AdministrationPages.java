package dev.holdfast.browser;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** Deleted repositories, tokens, nodes and webhooks. */
abstract class AdministrationPages extends InBrowser {
    @Test
    void aDeletedRepositoryIsBroughtBackUnderAFreeName() {
        Repo repo = Installation.repository("regretted.git");
        String sha = Installation.commit(repo, "main", "Still here");
        node.api().delete(repo.path("")).statusCode(204);
        Installation.repository("regretted.git");
        open(repo.path(""));

        link("Look among the deleted repositories").click();
        button("Bring back regretted.git").click();
        confirm("Bring back");
        assertThat(dialog().getByRole(AriaRole.ALERT)).containsText("There is already a repository");
        dialog().getByLabel("Name").fill("returned.git");
        confirm("Bring back");

        assertThat(status()).hasText("returned.git is back.");
        repo.get("/refs").body("sha", contains(sha));
    }

    @Test
    void aTokenIsIssuedWithItsSecretShownOnceAndRevoked() {
        Repo repo = Installation.repository("guarded.git");
        open("/tokens");

        button("Issue a token").click();
        dialog().locator("[name=name]").fill("deploy");
        dialog().locator("[value=push]").check();
        dialog().locator("[name=repository_ids]").fill(" guarded.git, ");
        dialog().getByLabel("Refs that it may change").fill("main");
        dialog().getByLabel("Days until it expires").fill("3");
        confirm("Issue");
        assertThat(dialog().getByRole(AriaRole.ALERT))
                .containsText("“Refs that it may change” must be a full ref name");
        assertThat(dialog().getByLabel("Refs that it may change")).isFocused();
        dialog().getByLabel("Refs that it may change").fill("refs/heads/ci/*");
        confirm("Issue");

        String secret = page.locator("dialog code").textContent();
        Api holder = node.api().as(secret);
        holder.get("/tokens/current").body("scope", equalTo("push"), "repository_ids", contains((int) repo.id()));
        confirm("Close");
        assertThat(region("Issued tokens"))
                .containsText(Pattern.compile("deploy #\\d+Pushguarded.gitrefs/heads/ci/\\*.*in [23] d"));
        Assertions.assertThat(page.content()).doesNotContain(secret);

        button("Revoke deploy").click();
        confirm("Revoke");
        assertThat(status()).hasText("The token is revoked.");
        assertThat(region("Issued tokens")).not().containsText("deploy");
        holder.get("/tokens/current").statusCode(401);
    }

    @Test
    void aNodeIsDrainedAfterAQuestionAndTakenBack() {
        open("/nodes");

        button("Drain b").click();
        confirm("Drain");
        assertThat(rows("All nodes").last()).containsText("Draining");
        node.api().get("/nodes").body("draining", contains(false, true));

        button("Stop draining b").click();
        assertThat(button("Drain b")).isVisible();
        node.api().get("/nodes").body("draining", contains(false, false));
    }

    @Test
    void aWebhookIsWatchedWhileItFailsAndFallsBehindAndIsRedelivered() throws IOException {
        Repo repo = Installation.repository("announced.git");
        AtomicInteger answer = new AtomicInteger(500);
        AtomicInteger accepted = new AtomicInteger();
        HttpServer receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        receiver.createContext("/", exchange -> {
            int status = answer.get();
            exchange.getRequestBody().readAllBytes();
            accepted.addAndGet(status == 204 ? 1 : 0);
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        });
        receiver.start();
        try {
            open("/webhooks");
            button("Add a webhook").click();
            dialog().getByLabel("URL")
                    .fill("http://127.0.0.1:" + receiver.getAddress().getPort());
            dialog().locator("[name=repository_ids]").fill(Long.toString(repo.id()));
            confirm("Add");
            assertThat(page.locator("dialog code")).containsText("whsec_");
            confirm("Close");
            Object id = node.api().list("/webhooks").get(0).get("id");
            Locator card = region("Webhook " + id);

            Installation.commit(repo, "main", "First");
            awaitWebhook(id, "failing");
            node.stores().sql("UPDATE webhooks SET failures = 20");
            link("Overview").click();
            link("Webhook " + id + " is failing").click();
            assertThat(card).containsText("The receiver answered with the status 500.");
            button("Try now").click();
            assertThat(refusal()).containsText("Webhook " + id + " has failed again.");
            answer.set(204);
            // The webhook may have tried again by itself, and then refuses this.
            node.api().post("/webhooks/" + id + "/retry");
            awaitWebhook(id, "active");

            int before = accepted.get();
            refresh();
            assertThat(card).containsText("Last event");
            button("Redeliver").click();
            confirm("Redeliver");
            await().until(() -> accepted.get() > before);

            button("Pause").click();
            assertThat(status()).hasText("Webhook " + id + " is paused.");
            Installation.commit(repo, "main", "Missed");
            node.api().get("/events?after=latest").statusCode(200);
            node.stores().sql("UPDATE events SET at = at - interval '10 years'");
            awaitWebhook(id, "behind");
            Installation.commit(repo, "main", "Kept");
            node.api().get("/events?after=latest").statusCode(200);
            link("Overview").click();
            link("Webhook " + id + " is behind").click();
            assertThat(card).containsText("were dropped unsent");
            button("Redeliver").click();
            confirm("Redeliver");
            assertThat(status()).containsText("once it is resumed");

            button("Delete").click();
            confirm("Delete");
            assertThat(page.locator("main")).containsText("There is no webhook.");
        } finally {
            receiver.stop(0);
        }
    }

    private void awaitWebhook(Object id, String state) {
        await().untilAsserted(() -> node.api().get("/webhooks/" + id).body("state", equalTo(state)));
    }
}
