package dev.holdfast.browser;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.holdfast.browser.Installation.SHOP;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Mouse;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Repo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** The overview, jobs and migrations. */
abstract class OperationsPages extends InBrowser {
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
    void thePauseSwitchAsksFirstAndPinsWaitUntilItIsResumedInTheModeThatItHad() {
        Repo repo = Installation.repository("patient.git");
        String sha = Installation.commit(repo, "main", "To be pinned");
        node.api().patch("/settings", Map.of("keep_around_mode", "once")).statusCode(200);
        open("/");

        button("Pause keep-around").click();
        confirm("Close");
        node.api().get("/settings").body("keep_around_mode", equalTo("once"));
        button("Pause keep-around").click();
        confirm("Pause");
        assertThat(region("Needs attention")).containsText("Keep-around is paused");

        repo.pin("review/2", sha).statusCode(202);
        refresh();
        link("1 waiting job").and(page.locator("[href$=paused]")).click();
        assertThat(rows("Waiting jobs")).containsText("patient.gitPaused");
        rows("Waiting jobs").getByText("Run now").click();
        assertThat(refusal()).containsText("has failed again, and waits for its next run. Keep-around is paused");

        // A second pause does not make the installation forget its mode.
        node.api().patch("/settings", Map.of("keep_around_mode", "paused")).body("mode_before_pause", equalTo("once"));
        open("/");
        button("Resume keep-around").click();
        assertThat(dialog().locator("[value=once]")).isChecked();
        confirm("Resume");
        repo.awaitPin(sha, "kept");
        node.api().get("/settings").body("keep_around_mode", equalTo("once"), "mode_before_pause", nullValue());
        node.api().patch("/settings", Map.of("keep_around_mode", "retry")).statusCode(200);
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
        assertThat(status()).containsText("Retried 1 job. Dead now: 0.");
        second.awaitPin(secondSha, "kept");
    }

    @Test
    void aJobThatWasRefusedIsCountedWithTheDeadOnesThatAreListed() {
        node.stores().sql("""
                INSERT INTO jobs (kind, repository_id, arguments, state, attempts, reason, last_error, run_at)
                VALUES ('import', 0, '{}', 'dead', 1, 'refused', 'The name is taken.', now())""");
        try {
            open("/jobs");

            assertThat(rows("By cause").filter(new Locator.FilterOptions().setHasText("Refused")))
                    .containsText("01");
        } finally {
            node.stores().sql("DELETE FROM jobs WHERE kind = 'import'");
        }
    }

    @Test
    void aPinLeadsToItsJobWhoseRetryTellsTheTrueResult() {
        Repo repo = Installation.repository("stubborn.git");
        String sha = Installation.killPin(repo);
        open(repo.path("/pins"));

        link("A storage could not be reached.").click();
        assertThat(region("Details")).containsText("Unavailable.");
        assertThat(link("The nodes’ health")).isVisible();
        Faults.during(Faults.movedAway(repo.directory()), () -> {
            page.getByText("Retry", new Page.GetByTextOptions().setExact(true)).click();
            assertThat(refusal()).containsText("has died again.");
            assertThat(status()).isEmpty();
        });

        node.stores()
                .sql(
                        "UPDATE jobs SET state = 'pending', run_at = now() + interval '1 day' WHERE state = 'dead' AND repository_id = ?",
                        repo.id());
        refresh();
        page.getByText("Run now").click();
        assertThat(region("Details")).containsText("StateDone");
        assertThat(refusal()).isEmpty();
        repo.awaitPin(sha, "kept");
    }

    @Test
    void retryingTheLastJobOfAPageLeadsBackToTheOthersAndFitsAPhone() {
        Repo repo = Installation.repository("a-name-that-is-far-too-long-for-a-phone-".repeat(3));
        Installation.tokenFor("read", repo);
        node.stores().sql("""
                INSERT INTO jobs (kind, repository_id, arguments, state, attempts, reason, last_error, run_at)
                SELECT 'keep_around', ?, jsonb_build_object('n', n), 'dead', 1, 'timeout', repeat('x', 200), now()
                FROM generate_series(1, 26) n""", repo.id());
        try {
            page.setViewportSize(360, 640);
            open("/jobs");
            assertThat(rows("Dead jobs")).hasCount(25);
            assertFitsTheWindow();

            link("Next").click();
            assertThat(rows("Dead jobs")).hasCount(1);
            rows("Dead jobs").getByText("Retry").click();
            assertThat(rows("Dead jobs")).hasCount(25);

            for (String route :
                    List.of("/", "/nodes", "/tokens", "/repositories", "/repositories/at-risk", repo.path(""))) {
                open(route);
                assertThat(page.locator("main tbody tr").first()).isVisible();
                assertFitsTheWindow();
            }
        } finally {
            node.api().delete(repo.path("")).statusCode(204);
        }
    }

    @Test
    void manyUnreadableRepositoriesAreUrgentAndAllListed() {
        String move =
                "UPDATE replicas SET node = ? FROM repositories WHERE id = repository_id AND relative_path ~ '^many/[0-9]+$'";
        Installation.many();
        node.stores().sql(move, "b");
        try {
            open("/");
            assertThat(region("Needs attention"))
                    .containsText("Act27 repositories cannot be read Replicas on b cannot be used.");

            link("27 repositories cannot be read").click();
            assertThat(rows("At risk").getByText("Cannot be read")).hasCount(25);
            link("Next").click();
            assertThat(rows("At risk").getByText("Cannot be read")).hasCount(2);
            rows("At risk").getByRole(AriaRole.LINK).first().click();
            assertThat(page.locator("main")).containsText("This repository cannot be read. Node b is unhealthy.");

            open("/", Installation.tokenFor("read", Installation.many().get(0)));
            assertThat(region("Needs attention"))
                    .containsText("Actmany/10 Current replicas on healthy nodes: 0 of 1. It cannot be read.");
            assertThat(figure("Repositories at risk")).hasText("1");
            node.api().get("/dataloss?unreadable=true").body("size()", equalTo(27));
        } finally {
            node.stores().sql(move, "a");
        }
    }

    @Test
    void aJobOfNoRepositoryLinksToNone() {
        node.stores().sql("""
                INSERT INTO jobs (kind, repository_id, node, arguments, state, run_at)
                VALUES ('adoption', 0, 'b', '{}', 'pending', now())""");
        open("/jobs");

        Locator row = region("Waiting jobs").locator("tbody tr", new Locator.LocatorOptions().setHasText("Adoption"));
        assertThat(row.locator("td").nth(1)).hasText("None");
        assertThat(row.locator("a[href*=repositories]")).hasCount(0);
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
        // The second click of a double click comes when Resume has taken the place of Pause.
        button("Pause").click();
        assertThat(controls).hasText(new String[] {"Tune", "Resume", "Finalize", "Cancel migration"});
        button("Resume").hover();
        page.mouse().down(new Mouse.DownOptions().setClickCount(2));
        page.mouse().up(new Mouse.UpOptions().setClickCount(2));
        button("Tune").click();
        page.getByLabel("Most rows in a statement").fill("0");
        confirm("Save");
        assertThat(dialog().getByRole(AriaRole.ALERT)).containsText("“Most rows in a statement” must be between");
        Assertions.assertThat(job.read()).containsEntry("state", "paused");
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

    private void assertFitsTheWindow() {
        Object beyond = page.evaluate("""
                () => [...document.querySelectorAll('a, button, input, td')]
                  .filter((element) => element.getBoundingClientRect().right > innerWidth)
                  .map((element) => element.textContent)""");
        Assertions.assertThat((List<?>) beyond).as(page.url()).isEmpty();
    }
}
