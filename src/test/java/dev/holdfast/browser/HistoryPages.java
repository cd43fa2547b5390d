package dev.holdfast.browser;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The search box, commits, and the ref history. */
abstract class HistoryPages extends InBrowser {
    @Test
    void theSearchBoxFindsAPartOfANameAnIdAndATag() {
        Repo repo = Installation.repository("team/billing.git");
        String sha = Installation.commit(repo, "main", "Send invoices");
        Installation.moveRef(repo, "refs/tags/v1.0", null, sha);
        open("/");

        search(" BILLING ");
        assertThat(rows("Repositories")).containsText(new String[] {"team/billing.git"});
        search(Long.toString(repo.id()));
        assertThat(region("Repositories")).containsText("team/billing.git");
        search("v1.0");
        assertThat(rows("Commits and refs")).hasText("refs/tags/v1.0A tagteam/billing.git");
        link("refs/tags/v1.0").click();
        assertThat(region("Commit")).containsText("Send invoices");

        link("Tags").click();
        assertThat(rows("Tags")).containsText("v1.0" + sha.substring(0, 12));
        link("Ref history").click();
        page.getByLabel("Branch, tag or ref").fill("v1.0");
        assertThat(rows("Ref history")).hasCount(1);
        assertThat(rows("Ref history")).containsText("refs/tags/v1.0Created");
    }

    @Test
    void aPastedShaLeadsToItsChangesAndToWhatKeepsIt() {
        Repo repo = Installation.repository("kept.git");
        List<String> shas = repo.pushCommits("main", 40);
        String sought = Installation.commit(repo, "main", "<i>Sought</i>");
        String tip = Installation.commit(repo, "main", "Tip");
        repo.pin("bulk", shas.toArray(String[]::new)).statusCode(200);
        repo.pin("review/7", sought).statusCode(200);
        open("/");

        search(sought.toUpperCase(Locale.ROOT));
        assertThat(rows("Commits and refs")).containsText("Pinned · In the ref historykept.git");
        link(sought.substring(0, 12)).click();

        assertThat(region("Commit")).containsText("<i>Sought</i>");
        assertThat(region("Changes")).containsText("Added +1 −0");
        assertThat(region("Changes").locator(".good").last()).hasText("+<i>Sought</i>");
        assertThat(page.locator("main i")).hasCount(0);
        assertThat(rows("What keeps it")).containsText(new String[] {
            "refs/heads/mainBranch" + tip.substring(0, 12), "Pin KeptThis commitreview/7 from test"
        });
        link(sought.substring(0, 12)).click();
        assertThat(rows("Owners")).hasText("review/7testNever");
        link("Show the commit").click();
        link("refs/heads/main").first().click();
        assertThat(rows("Log")).containsText(new String[] {"Tip", "<i>Sought</i>"});

        // Neither a pin nor the ref log names this commit, so only its repository can find it.
        repo.release("bulk");
        search(shas.get(3).substring(0, 8));
        assertThat(rows("Commits and refs")).hasText(shas.get(3).substring(0, 12) + "A commitkept.git");
    }

    @Test
    void aForcedUpdateAndADeletionAreMarkedAndUndoneUnlessTheRefHasMovedSince() {
        Repo repo = Installation.repository("rewritten.git");
        String first = Installation.commit(repo, "main", "First");
        String lost = Installation.commit(repo, "main", "Lost");
        Installation.moveRef(repo, "refs/heads/topic", null, first);
        Installation.moveRef(repo, "refs/heads/topic", first, null);
        Installation.moveRef(repo, "refs/heads/main", lost, first);
        open(repo.path("/commit?rev=" + lost));
        assertThat(rows("What keeps it")).containsText("refs/heads/mainFormer valueThis commitMoved");

        link("Ref history").click();
        assertThat(region("Ref history").locator(".badge"))
                .hasText(new String[] {"Forced", "Deleted", "Created", "Advanced", "Created"});
        assertThat(region("Ref history").getByRole(AriaRole.BUTTON)).hasCount(2);
        button("Undo change 4 of refs/heads/topic").click();
        confirm("Undo");
        assertThat(status()).hasText("refs/heads/topic is at " + first.substring(0, 12) + " again.");

        button("Undo change 5 of refs/heads/main").click();
        String newer = Installation.commit(repo, "main", "Newer");
        confirm("Undo");
        assertThat(dialog().getByRole(AriaRole.ALERT))
                .containsText("The ref has moved since, to " + newer.substring(0, 12));
        repo.get("/refs").body("sha", contains(newer, first));

        Installation.moveRef(repo, "refs/heads/main", newer, first);
        confirm("Undo");
        assertThat(dialog()).hasCount(0);
        link("Branches").click();
        assertThat(rows("Branches"))
                .containsText(new String[] {"main Default" + lost.substring(0, 12) + "Lost", "topic"});
    }

    @Test
    void amongThousandsOfRepositoriesASearchGoesOnAndNoCountIsClaimedToBeWhole() {
        node.stores().sql("""
                INSERT INTO repositories (id, virtual_storage, relative_path, replica_path, origin, nonce, default_branch,
                                          default_branch_chosen, replication_factor)
                SELECT next_id('repository_ids'), 'filler', n, n, 0, 0, 'main', false, 1 FROM generate_series(1, 2000) n""");
        try {
            Repo repo = Installation.repository("last.git");
            Installation.commit(repo, "needle", "Found");
            node.api()
                    .get("/revisions?rev=needle")
                    .body("size()", equalTo(0))
                    .header("Link", containsString("cursor="));

            open("/search?q=needle");
            assertThat(rows("Commits and refs")).hasText("refs/heads/needleA branchlast.git");
            link("Overview").click();
            assertThat(region("Needs attention"))
                    .containsText(Pattern.compile("ActAt least 10\\d repositories cannot be read"));
        } finally {
            node.stores()
                    .sql(
                            "DELETE FROM repositories WHERE virtual_storage = 'filler'; DELETE FROM deleted_repositories WHERE virtual_storage = 'filler'");
        }
    }

    private void search(String text) {
        title().focus();
        page.keyboard().press("/");
        page.keyboard().insertText(text);
        page.keyboard().press("Enter");
        assertThat(title()).hasText("Search for “" + text.strip() + "”");
    }
}
