package dev.holdfast.app.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.holdfast.app.console.Installation.SHOP;
import static org.hamcrest.Matchers.equalTo;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Repo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The overview, jobs and migrations. */
@Tag("slow")
class ConsoleOperationsIT extends InBrowser {
    @Test
    void theOverviewNamesALostNodeAndItsRepositoryAndKeepsThemInAnOutage() {
        open("/");

        assertThat(region("Nodes").locator("tbody tr")).containsText(new String[] {"HealthyClosed", "Unhealthy"});
        assertThat(region("Needs attention")).containsText("Node b is unhealthy");
        assertThat(region("Needs attention")).containsText("halved.git Current replicas on healthy nodes: 1 of 2.");

        page.context().setOffline(true);
        refresh();
        assertThat(page.locator("main").getByRole(AriaRole.ALERT)).containsText("Holdfast did not answer.");
        assertThat(region("Nodes")).isVisible();
        page.context().setOffline(false);
        refresh();
        assertThat(page.locator("main").getByRole(AriaRole.ALERT)).isEmpty();

        link("halved.git").click();
        assertThat(region("Replicas")).containsText("Unreachable");
    }

    @Test
    void thePauseSwitchAsksFirstAndPinsWaitUntilItIsResumed() {
        Repo repo = Installation.repository("patient.git");
        String sha = repo.pushCommits("main", 1).get(0);
        open("/");

        button("Pause keep-around").click();
        confirm("Close");
        node.api().get("/settings").body("keep_around_mode", equalTo("retry"));
        button("Pause keep-around").click();
        confirm("Pause");
        assertThat(region("Needs attention")).containsText("Keep-around is paused");

        repo.pin("review/2", sha).statusCode(202);
        refresh();
        link("1 waiting job").and(page.locator("[href$=paused]")).click();
        assertThat(region("Waiting jobs").locator("tbody tr")).containsText("patient.gitPaused");

        link("Overview").click();
        button("Resume keep-around").click();
        confirm("Resume");
        repo.awaitPin(sha, "kept");
    }

    @Test
    void deadJobsAreRetriedOneAtATimeOrAll() {
        Repo first = Installation.repository("dead/first.git");
        Repo second = Installation.repository("dead/second.git");
        String firstSha = Installation.killPin(first);
        String secondSha = Installation.killPin(second);
        open("/");
        link("2 dead jobs").click();
        Locator dead = region("Dead jobs").locator("tbody tr");
        assertThat(dead).containsText(new String[] {"dead/first.gitUnavailable", "dead/second.gitUnavailable"});

        enter(dead.first().getByRole(AriaRole.BUTTON));
        assertThat(dead).hasCount(1);
        assertThat(region("Dead jobs")).isFocused();
        first.awaitPin(firstSha, "kept");
        second.awaitPin(secondSha, "dead");

        link("Show all causes").click();
        button("Retry all").click();
        assertThat(status()).hasText("1 job will run again.");
        second.awaitPin(secondSha, "kept");
    }

    @Test
    void aJobOfNoRepositoryLinksToNone() {
        node.stores().sql("""
                INSERT INTO jobs (kind, repository_id, node, arguments, state, run_at)
                VALUES ('adoption', 0, 'b', '{}', 'pending', now())""");
        open("/jobs");

        Locator row = region("Waiting jobs").locator("tbody tr", new Locator.LocatorOptions().setHasText("Adoption"));
        assertThat(row.locator("td").nth(1)).hasText("None");
        assertThat(row.getByRole(AriaRole.LINK)).hasCount(0);
        node.stores().sql("DELETE FROM jobs WHERE repository_id = 0");
    }

    @Test
    void aMigrationMovesByItselfAndOffersTheControlsOfEachState() {
        Installation.table("orders", 3000);
        Job job = Installation.migrate("orders");
        open("/migrations");
        Locator card = region("Migration " + job.id());
        Locator controls = card.getByRole(AriaRole.BUTTON);

        assertThat(card).containsText(Pattern.compile("[1-9]\\d*% · about .* left"));
        assertThat(card).containsText("Run batches on a");
        assertThat(card.getByRole(AriaRole.PROGRESSBAR)).hasAttribute("value", Pattern.compile("0\\.\\d+"));
        assertThat(controls).hasText(new String[] {"Tune", "Pause", "Finalize", "Cancel migration"});

        go("/migrations/" + job.id());
        assertThat(title()).hasText("Migration " + job.id());
        button("Pause").click();
        assertThat(controls).hasText(new String[] {"Tune", "Resume", "Finalize", "Cancel migration"});
        button("Tune").click();
        page.getByLabel("Most rows in a statement").fill("0");
        confirm("Save");
        assertThat(dialog().getByRole(AriaRole.ALERT)).containsText("max_sub_batch_size");
        page.getByLabel("Most rows in a statement").fill("1000");
        page.getByLabel("Pause between statements").fill("0");
        confirm("Save");
        button("Resume").click();
        assertThat(controls).hasText(new String[] {"Finalize", "Drop guard", "Cancel migration"});

        for (String action : List.of("Finalize", "Tighten", "Drop guard")) {
            button(action).click();
            confirm(action);
            assertThat(dialog()).hasCount(0);
        }
        assertThat(controls).hasCount(0);
        assertThat(card).containsText("Guard triggerNoneTighteningDone");
        Assertions.assertThat(job.read()).containsEntry("state", "finalized").containsEntry("guarded", false);
    }

    @Test
    void aHeldAndThenFailedMigrationNeedsAttentionAndItsMessageStaysText() throws SQLException {
        String table = "\"<i>carts\"";
        Installation.table(table, 1);
        SHOP.run("""
                CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                  AS $$ BEGIN RAISE EXCEPTION '<script>alert(1)</script>'; END $$""");
        Job job;
        // This mode holds up the migration's first lock. Under a weaker one, the two would deadlock over the trigger
        // below.
        try (Connection writer = SHOP.holding("LOCK " + table + " IN SHARE UPDATE EXCLUSIVE MODE");
                Statement statement = writer.createStatement()) {
            job = Installation.migrate(table);
            open("/");
            link("Migration of shop.<i>carts is held").click();
            assertThat(region("Migration " + job.id())).containsText("Held: lock.");
            // Any earlier, and the trial would refuse the migration.
            statement.execute(
                    "CREATE TRIGGER refuse BEFORE UPDATE ON " + table + " FOR EACH ROW EXECUTE FUNCTION refuse()");
            writer.commit();
        }
        assertThat(button("Retry")).isVisible();
        assertThat(region("Migration " + job.id())).containsText("<script>alert(1)</script>");

        link("Overview").click();
        assertThat(region("Needs attention")).containsText("<script>alert(1)</script>");
        assertThat(page.locator("main script, main i")).hasCount(0);
        link("Migration of shop.<i>carts has failed").click();

        SHOP.run("DROP FUNCTION refuse CASCADE");
        button("Retry").click();
        assertThat(region("Migration " + job.id())).containsText("100% · finished");
        button("Cancel migration").click();
        confirm("Cancel migration");
        assertThat(region("Migration " + job.id())).containsText("Cancelled");
    }
}
