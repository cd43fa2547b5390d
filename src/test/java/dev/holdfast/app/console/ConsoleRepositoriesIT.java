package dev.holdfast.app.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.harness.Repo;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ConsoleRepositoriesIT extends InBrowser {
    private static final String MARKUP = "<img src=x onerror=alert(1)>\"'&amp;";

    @Test
    void searchPagesAndARefreshLeavesTheFocusAndTheTypedText() {
        IntStream.range(10, 36).parallel().forEach(number -> Installation.repository("many/" + number));
        open("/repositories");
        Locator search = page.getByLabel("Name starts with");
        Locator rows = region("By name").locator("tbody tr");

        search.pressSequentially("many/");
        assertThat(rows.first()).containsText("many/10");
        assertThat(rows).hasCount(25);
        link("Next").click();
        assertThat(rows).containsText(new String[] {"many/35"});
        assertThat(rows).hasCount(1);
        link("Previous").click();
        assertThat(rows).hasCount(25);

        search.fill("many/3");
        assertThat(rows).hasCount(6);
        search.press("ArrowLeft");
        Installation.repository("many/3+new");
        refresh();
        assertThat(rows).hasCount(7);
        page.keyboard().type("2");
        assertThat(search).hasValue("many/23");
        assertThat(rows).hasCount(1);
    }

    @Test
    void aRepositoryShowsItsUrlsReplicasPinsAndHistoryWithHostileNamesAsText() {
        Repo repo = Installation.repository(MARKUP);
        String sha = repo.pushCommits("<b>topic</b>", 1).get(0);
        repo.pushCommits("main", 1);
        repo.pin(MARKUP, sha).statusCode(200);

        open("/repositories?prefix=%3C", Installation.token(Map.of("name", MARKUP, "scope", "admin")));
        link(MARKUP).click();

        assertThat(title()).hasText(MARKUP);
        assertThat(page.getByRole(AriaRole.BANNER)).containsText(MARKUP);
        assertThat(region("Replicas").locator("tbody tr")).containsText("CurrentPrimary");
        assertThat(region("Pins").locator("tbody td")).hasText(new String[] {sha, "Kept", MARKUP + " from test"});
        assertThat(region("Ref history").locator("tbody tr"))
                .containsText(
                        new String[] {"refs/heads/main", "refs/heads/<b>topic</b>Created" + sha.substring(0, 12)});
        assertThat(page.locator("main img, main b")).hasCount(0);

        button("Copy Stable clone URL").click();
        assertThat(status()).hasText("Stable clone URL copied.");
        Assertions.assertThat(page.evaluate("navigator.clipboard.readText()")).isEqualTo(repo.url());

        page.getByLabel("Branch or ref").fill("main");
        assertThat(region("Ref history").locator("tbody tr")).hasCount(1);
        page.getByLabel("Branch or ref").fill("a..b");
        assertThat(region("Ref history")).containsText(Pattern.compile("ref (must|is not)"));
    }

    @Test
    void aPinWithManyOwnersShowsAFewAndLeadsToAll() {
        Repo repo = Installation.repository("crowded.git");
        String sha = repo.pushCommits("main", 1).get(0);
        IntStream.range(10, 40)
                .forEach(number -> repo.pin("review/" + number, sha).statusCode(200));
        open(repo.path("?owner=review/39"));

        assertThat(region("Pins").locator("tbody div")).hasCount(6);
        assertThat(region("Pins")).containsText("review/39 from test");
        link("All owners").click();
        assertThat(region("Owners").locator("tbody tr")).hasCount(25);
        link("Next").click();
        assertThat(region("Owners").locator("tbody tr")).hasCount(5);
        assertThat(region("Owners").locator("tbody tr").last()).hasText("review/39testNever");
    }

    @Test
    void theKeyboardAloneFindsRenamesAndPausesARepository() {
        Repo repo = Installation.repository("keys/old.git");
        go("/");
        assertThat(page.getByLabel("Token")).isFocused();
        page.keyboard().type(node.token() + "\n");
        assertThat(role(AriaRole.HEADING, "Overview")).isFocused();

        enter(link("Repositories"));
        tabTo(page.getByLabel("Name starts with"));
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
