package dev.holdfast.browser;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.junit.jupiter.api.Assumptions.abort;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.SmallDisk;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** What the console says of faults that begin and end, while both nodes run. */
abstract class TwoNodePages extends InBrowser {
    private final Node second = Installation.SECOND;

    @Override
    boolean needsSecondNode() {
        return true;
    }

    @Test
    void aFrozenRedisIsNamedToEveryTokenAndNoNodeIsCalledHealthy() {
        String reader = Installation.tokenFor("read", Installation.HALVED);
        openWhileHealthy();

        Faults.during(node.stores().redis().frozen(), () -> {
            assertThat(region("Needs attention")).containsText("ActRedis fails on nodes a, b Redis does not answer");
            assertThat(figure("Healthy nodes")).hasText("0 of 2");
            assertThat(region("Nodes")).not().containsText("Healthy");

            open("/", reader);
            assertThat(region("Needs attention")).containsText("Redis fails on nodes a, b Refs cannot be written");
        });

        Installation.awaitHealthy();
        refresh();
        assertThat(region("Needs attention")).containsText("Nothing that this token can see needs attention.");
    }

    @Test
    void aFullDiskIsNamedWithItsNode() {
        SmallDisk disk = Installation.SECOND_DISK.orElseGet(() -> abort("This user may not make namespaces"));
        openWhileHealthy();

        Faults.during(disk.filled(), () -> {
            Installation.HALVED
                    .post("/commits", Installation.newCommit("main", "Refused"))
                    .statusCode(429);
            refresh();
            assertThat(region("Needs attention"))
                    .containsText("ActThe disk takes no writes on node b The disk of the node b is full.");
            assertThat(figure("Healthy nodes")).hasText("1 of 2");
            link("Nodes").click();
            assertThat(rows("All nodes").last()).containsText("Cannot writeThe disk of the node b is full.");
        });
    }

    @Test
    void aFrozenNodeIsSaidToBeLateWithinThreeSecondsAndItsPageGivesItsAge() {
        inOwnTab(() -> {
            page.clock().install();
            openWhileHealthy();
            page.clock().pauseAt(((Number) page.evaluate("Date.now()")).longValue() + 60_000);
            Locator notice = page.locator("main").getByRole(AriaRole.ALERT);

            node.freeze();
            try {
                page.clock().runFor(20_000);
                assertThat(notice).containsText(Pattern.compile("not up to date.* is .*\\d+ (s|min) old"));
                assertThat(figure("Healthy nodes")).hasText("Unknown");
                assertThat(region("Needs attention")).containsText("Cannot check");
                assertThat(region("Nodes")).not().containsText("Healthy");

                link("Tokens").click();
                assertThat(link("Tokens")).hasAttribute("aria-current", "page");
                page.clock().runFor(3000);
                assertThat(title()).hasText("Tokens");
                assertThat(notice).containsText(Pattern.compile("Holdfast is not answering. It was asked [23] s ago."));
                assertThat(region("Issued tokens")).containsText("Loading…");
            } finally {
                node.resume();
            }
            page.clock().resume();
            assertThat(region("Issued tokens")).not().containsText("Loading…");
            assertThat(notice).isEmpty();
        });
    }

    @Test
    void aFrozenPeerIsNotCalledHealthyWhileTheRestOfThePageGoesOn() {
        openWhileHealthy();

        second.freeze();
        try {
            link("Nodes").click();
            assertThat(rows("All nodes").last()).containsText("The node b did not answer within 4000 ms");
            assertThat(rows("All nodes").last()).not().containsText("Healthy");
            assertThat(rows("All nodes").first()).containsText("Healthy");
        } finally {
            second.resume();
        }
    }

    @Test
    void theChartsShowTheMinutesBeforeThePageWasOpened() {
        await().untilAsserted(() -> node.api().get("/activity").body("count { it.samples }", equalTo(2)));
        node.stores().sql("""
                INSERT INTO node_samples (node, at, seconds, writes, waiting_pins, free_bytes, size_bytes)
                SELECT name, now() - interval '9 minutes', 30, 15000, 77, 1e15, 2e15 FROM nodes""");

        open("/");

        assertThat(role(AriaRole.IMG, "Writes a second: peak 1,000")).isVisible();
        assertThat(role(AriaRole.IMG, "Waiting pins: peak 77")).isVisible();
        assertThat(role(AriaRole.IMG, "Free disk: peak 909 TiB")).isVisible();
        String line = page.locator("figure .line").first().getAttribute("d");
        Assertions.assertThat(line).as("a line with a gap where no node ran").matches("M[^M]+(M[^M]+)+");
    }

    private void openWhileHealthy() {
        Installation.awaitHealthy();
        open("/");
        assertThat(figure("Healthy nodes")).hasText("2 of 2");
    }
}
