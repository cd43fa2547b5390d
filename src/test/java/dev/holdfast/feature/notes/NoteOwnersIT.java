package dev.holdfast.feature.notes;

import static dev.holdfast.feature.notes.Examples.note;
import static dev.holdfast.feature.notes.Examples.position;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A note's hold on its commits ends with the note, and in no other way. */
@Tag("slow")
class NoteOwnersIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);
    private final List<String> shas = repo.pushCommits("main", 2);
    private final String noted = shas.get(0);
    private final int id = api.post("/notes", note("1", "position", position(repo, noted)))
            .statusCode(201)
            .extract()
            .path("id");
    private final String owner = "note/" + id;

    @Test
    void itCannotBeReleasedExpiredOrOverwritten() {
        problem(api.delete(repo.path("/pins?owner=" + owner)), 409, "invalid_state")
                .body("detail", containsString("delete the note"));
        problem(api.delete(repo.path("/pins?owner=" + owner + "&sha=" + noted)), 409, "invalid_state");
        invalid(
                api.post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", repo.id())),
                                "shas",
                                List.of(noted),
                                "owner",
                                owner,
                                "expires_at",
                                "2000-01-01T00:00:00Z")),
                "expires_at");
        repo.pin(owner, noted).statusCode(200).body("results.outcome", contains("already_kept"));
        problem(api.delete(repo.path("/pins?owner=" + owner)), 409, "invalid_state");
        repo.deleteBranch("main");
        repo.prune(0);

        repo.get("/pins/" + noted).body("owners.source", contains("note"));
        repo.get("/diff?from=" + "0".repeat(40) + "&to=" + noted).statusCode(200);
        api.delete("/notes/" + id).statusCode(204);
        repo.get("/pins").body("$", empty());
    }

    @Test
    void aClientsOwnPinsUnderThatNameAreItsOwn() {
        repo.pin(owner, shas.get(1)).statusCode(200);
        api.delete(repo.path("/pins?owner=" + owner + "&sha=" + shas.get(1))).statusCode(204);
        repo.pin(owner, shas.get(1)).statusCode(200);

        api.delete("/notes/" + id).statusCode(204);

        repo.get("/pins").body("sha", contains(shas.get(1)));
        repo.release(owner);
        repo.get("/pins").body("$", empty());
    }

    @Test
    void aRestoredCopyHasNoNotesSoItsPinsCanBeReleased() {
        Repo copy = Backups.restore(node, Backups.take(repo));
        copy.get("/pins/" + noted).body("owners.owner", contains(owner));

        copy.release(owner);

        copy.get("/pins").body("$", empty());
    }

    @Test
    void theUpgradeBindsTheHoldsOfStoredNotesAndTakesTheirExpiryAway() throws SQLException, IOException {
        repo.pin(owner, shas.get(1)).statusCode(200);
        try (Connection database = node.stores().connect();
                Statement sql = database.createStatement()) {
            // It is never committed.
            database.setAutoCommit(false);
            sql.execute("ALTER TABLE pin_owners DROP COLUMN bound");
            sql.execute("UPDATE pin_owners SET expires_at = '2999-01-01' WHERE repository_id = " + repo.id());

            sql.execute(Files.readString(Path.of("src/main/resources/db/migration/V14__pins_of_notes.sql")));

            ResultSet holds = sql.executeQuery(
                    "SELECT array_agg(sha) FILTER (WHERE bound), array_agg(sha) FILTER (WHERE expires_at IS NOT NULL) FROM pin_owners WHERE repository_id = "
                            + repo.id());
            holds.next();
            assertThat(holds.getString(1)).isEqualTo("{" + noted + "}");
            assertThat(holds.getString(2)).isEqualTo("{" + shas.get(1) + "}");
        }
    }
}
