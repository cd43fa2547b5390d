package dev.holdfast.browser;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.nullValue;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** The lists of repositories, and one repository with its pins. */
abstract class RepositoryPages extends InBrowser {
    private static final String MARKUP = "<img src=x onerror=alert(1)>\"'&amp;";

    @Test
    void searchPagesAndARefreshLeavesTheFocusAndTheTypedText() {
        Installation.many();
        open("/repositories");
        Locator search = page.getByLabel("Name or ID");
        Locator rows = region("By name").locator("tbody tr");

        search.pressSequentially("many/");
        assertThat(rows.first()).containsText("many/10");
        assertThat(rows).hasCount(25);
        link("Next").click();
        assertThat(rows).containsText(new String[] {"many/35", "many/36"});
        assertThat(rows).hasCount(2);
        link("Previous").click();
        assertThat(rows).hasCount(25);

        search.fill("many/3");
        assertThat(rows).hasCount(7);
        search.press("ArrowLeft");
        Installation.repository("many/3+new");
        refresh();
        assertThat(rows).hasCount(8);
        page.keyboard().type("2");
        assertThat(search).hasValue("many/23");
        assertThat(rows).hasCount(1);
    }

    @Test
    void aRepositoryShowsItsSizeUrlsReplicasRulesForksPinsAndHistoryWithHostileNamesAsText() {
        Repo repo = Installation.repository(MARKUP);
        String sha = Installation.commit(repo, "main", "First");
        Installation.moveRef(repo, "refs/heads/<b>topic</b>", null, sha);
        Installation.commit(repo, "main", "Second");
        repo.post("/forks", Map.of("relative_path", "forked.git")).statusCode(201);
        node.api()
                .request()
                .body(List.of(Map.of("pattern", "refs/heads/<b>*", "deny", List.of("force"))))
                .put(repo.path("/rules"))
                .then()
                .statusCode(200);
        await().untilAsserted(() -> repo.get("").body("size_bytes", greaterThan(0)));
        repo.pin(MARKUP, sha).statusCode(200);

        open("/repositories?name=%3C", Installation.token(Map.of("name", MARKUP, "scope", "admin")));
        link(MARKUP).click();

        assertThat(title()).hasText(MARKUP);
        assertThat(page.getByRole(AriaRole.BANNER)).containsText(MARKUP);
        assertThat(region("Replicas").locator("tbody tr")).containsText("CurrentPrimary");
        assertThat(region("Details")).containsText(Pattern.compile("Size[1-9][\\d.]* (B|KiB)"));
        assertThat(rows("Rules")).containsText("refs/heads/<b>*Forced update");
        assertThat(rows("Forks")).containsText("forked.git");
        assertThat(page.locator("main img, main b")).hasCount(0);

        button("Copy Stable clone URL").click();
        assertThat(status()).hasText("Stable clone URL copied.");
        Assertions.assertThat(page.evaluate("navigator.clipboard.readText()")).isEqualTo(repo.url());

        link("Pins").click();
        assertThat(region("Pins").locator("tbody td"))
                .hasText(new String[] {sha.substring(0, 12), "Kept", MARKUP + " from test"});
        assertThat(page.locator("main img, main b")).hasCount(0);
        link("Ref history").click();
        assertThat(rows("Ref history"))
                .containsText(
                        new String[] {"refs/heads/main", "refs/heads/<b>topic</b>CreatedNone" + sha.substring(0, 12)});
        assertThat(page.locator("main img, main b")).hasCount(0);

        page.getByLabel("Branch, tag or ref").fill("main");
        assertThat(rows("Ref history")).hasCount(2);
        page.getByLabel("Branch, tag or ref").fill("a..b");
        assertThat(region("Ref history")).containsText("That must be a valid ref name");
    }

    @Test
    void aPinWithManyOwnersShowsAFewAndLeadsToAll() {
        Repo repo = Installation.repository("crowded.git");
        String sha = Installation.commit(repo, "main", "Popular");
        repo.pin("review/100", sha).statusCode(200);
        node.stores().sql("""
                INSERT INTO pin_owners (repository_id, sha, owner, source, promised)
                SELECT ?, ?, 'review/' || n, 'test', false FROM generate_series(101, 399) n""", repo.id(), sha);
        open(repo.path("/pins?owner=review/399"));

        assertThat(region("Pins").getByText("from test")).hasCount(6);
        assertThat(region("Pins")).containsText("review/399 from test");
        link("All owners").click();
        assertThat(rows("Owners")).hasCount(25);
        link("Next").click();
        assertThat(rows("Owners").last()).hasText("review/149testNever");
        assertThat(rows("Owners").first()).isInViewport();
        assertThat(region("Owners")).isFocused();
    }

    @Test
    void aRefusalThatComesAfterItsDialogWasClosedIsANotice() {
        Repo repo = Installation.repository("impatient.git");
        open(repo.path(""));
        button("Rename").click();
        page.getByLabel("New name").fill("a/../b");
        page.evaluate("""
                () => {
                  document.querySelector('dialog form').requestSubmit();
                  document.querySelector('dialog').close();
                }""");

        assertThat(dialog()).hasCount(0);
        assertThat(refusal()).containsText("Rename repository “New name” must not have an empty");
    }

    @Test
    void theKeyboardAloneFindsRenamesAndPausesARepository() {
        Repo repo = Installation.repository("keys/old.git");
        go("/");
        assertThat(page.getByLabel("Token")).isFocused();
        page.keyboard().type(node.token() + "\n");
        assertThat(role(AriaRole.HEADING, "Overview")).isFocused();

        enter(link("Repositories"));
        tabTo(page.getByLabel("Name or ID"));
        page.keyboard().type("keys/");
        assertThat(region("By name").locator("tbody tr")).hasCount(1);
        enter(link("keys/old.git"));
        assertThat(role(AriaRole.HEADING, "keys/old.git")).isFocused();

        enter(button("Rename"));
        page.keyboard().press("Escape");
        assertThat(button("Rename")).isFocused();
        page.keyboard().press("Enter");
        page.keyboard().press("ControlOrMeta+a");
        page.keyboard().type("keys/new.git\n");
        assertThat(title()).hasText("keys/new.git");
        assertThat(button("Rename")).isFocused();

        enter(button("Keep-around mode"));
        page.keyboard().press("ArrowUp");
        enter(button("Save"));
        assertThat(region("Details")).containsText("Paused");
        repo.get("").body("relative_path", equalTo("keys/new.git")).body("keep_around_mode", equalTo("paused"));

        enter(button("Keep-around mode"));
        page.keyboard().press("ArrowDown");
        enter(button("Save"));
        assertThat(region("Details")).containsText("Retry (installation)");
        repo.get("").body("keep_around_mode", nullValue());
    }

    @Test
    void aRenameShowsItsRefusalAndNeverOverwritesAnothersChange() {
        Repo repo = Installation.repository("contested.git");
        open(repo.path(""));
        button("Rename").click();

        page.getByLabel("New name").fill("halved.git");
        confirm("Rename");
        assertThat(dialog().getByRole(AriaRole.ALERT)).containsText("halved.git");

        page.getByLabel("New name").fill("mine.git");
        repo.patch(Map.of("relative_path", "theirs.git")).statusCode(200);
        refresh();
        assertThat(title()).hasText("theirs.git");
        assertThat(page.getByLabel("New name")).isFocused();
        assertThat(page.getByLabel("New name")).hasValue("mine.git");
        confirm("Rename");
        assertThat(dialog().getByRole(AriaRole.ALERT)).containsText("Someone else has changed this repository");
        repo.get("").body("relative_path", equalTo("theirs.git"));
    }
}
