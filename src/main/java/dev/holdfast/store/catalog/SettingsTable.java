package dev.holdfast.store.catalog;

import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** The {@code settings} table: what an operator changes for the whole installation while it runs. */
@Singleton
public class SettingsTable {
    public Uni<KeepAroundMode> keepAroundMode(Sql sql) {
        return sql.one("SELECT keep_around_mode FROM settings", row -> KeepAroundMode.parse(row.getString(0)));
    }

    public Uni<Void> setKeepAroundMode(Sql sql, KeepAroundMode mode) {
        return sql.execute("UPDATE settings SET keep_around_mode = $1", mode.label());
    }
}
