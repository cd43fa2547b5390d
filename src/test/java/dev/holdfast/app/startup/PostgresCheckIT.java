package dev.holdfast.app.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.ServerState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the start makes of databases that Holdfast cannot work with. */
class PostgresCheckIT {
    private static final Stores STORES = Stores.fresh();

    @Test
    void anOrdinaryDatabaseGivesNoWarning() {
        assertThat(PostgresCheck.run(new Secret(STORES.databaseUrl()))).isEmpty();
    }

    @Test
    void anotherEncodingStopsTheStartBeforeAnyTableIsMade() throws Exception {
        String name = STORES.databaseName() + "_latin";
        STORES.sql("CREATE DATABASE " + name + " ENCODING 'LATIN1' TEMPLATE template0");
        String url = STORES.databaseUrl().replace("/" + STORES.databaseName(), "/" + name);
        Node node = Node.on(STORES).env("HOLDFAST_DATABASE_URL", url);

        assertThat(node.launch().awaitExit()).isEqualTo(2);
        assertThat(node.log()).hasLineCount(1).contains("HOLDFAST_DATABASE_URL", "LATIN1", "UTF8");
        try (var connection = Stores.connect(url);
                var tables = connection.getMetaData().getTables(null, "public", "%", null)) {
            assertThat(tables.next()).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "default_transaction_read_only=on, read-only",
        "session_replication_role=replica, foreign keys",
        "search_path=nowhere, no schema",
        "role=pg_monitor, may not create tables"
    })
    void aDefaultThatCannotBeOverriddenIsNamed(String setting, String words) {
        Secret url = new Secret(STORES.databaseUrl() + "&options=-c%20" + setting);

        assertThatThrownBy(() -> PostgresCheck.run(url))
                .isInstanceOf(BadSetting.class)
                .hasMessageContainingAll("HOLDFAST_DATABASE_URL", words);
    }

    @Test
    void theOldestVersionIs14() {
        assertThat(onVersion(130_021).objection()).hasValue("PostgreSQL 13. Upgrade it to 14 or later.");
        assertThat(onVersion(140_000).objection()).isEmpty();
    }

    private static ServerState onVersion(int version) {
        return new ServerState("", version, "UTF8", false, false, true, true, "public", true);
    }
}
