package dev.holdfast.store.catalog;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.outbound.Endpoint;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Optional;

/** The {@code settings} table: what an operator changes for the whole installation while it runs. */
@Singleton
public class SettingsTable {
    public Uni<KeepAroundMode> keepAroundMode(Sql sql) {
        return sql.one("SELECT keep_around_mode FROM settings", row -> KeepAroundMode.parse(row.getString(0)));
    }

    public Uni<Void> setKeepAroundMode(Sql sql, KeepAroundMode mode) {
        return sql.execute("""
                UPDATE settings SET keep_around_mode = $1,
                  mode_before_pause = CASE WHEN $1 = 'paused' THEN coalesce(nullif(keep_around_mode, 'paused'), mode_before_pause) END""", mode.label());
    }

    /** Empty unless keep-around is paused, or if an older version paused it. */
    public Uni<Optional<KeepAroundMode>> modeBeforePause(Sql sql) {
        return sql.first(
                "SELECT mode_before_pause FROM settings WHERE keep_around_mode = 'paused' AND mode_before_pause IS NOT NULL",
                row -> KeepAroundMode.parse(row.getString(0)));
    }

    public Uni<Optional<Secret>> pushCheckUrl(Sql sql) {
        return sql.first(
                "SELECT push_check_url FROM settings WHERE push_check_url IS NOT NULL",
                row -> new Secret(row.getString(0)));
    }

    /** Keeps the stored key if the URL stays the same. Tells whether the given key was stored. */
    public Uni<Boolean> setPushCheck(Sql sql, Endpoint check) {
        return sql.update(
                        "UPDATE settings SET push_check_url = $1, push_check_secret = $2 WHERE push_check_url IS DISTINCT FROM $1",
                        check.url().reveal(),
                        check.key().reveal())
                .map(changed -> changed > 0);
    }

    /** Tells whether there is a push check, whose key this now is. */
    public Uni<Boolean> setPushCheckKey(Sql sql, Secret key) {
        return sql.update("UPDATE settings SET push_check_secret = $1 WHERE push_check_url IS NOT NULL", key.reveal())
                .map(changed -> changed > 0);
    }

    public Uni<Void> removePushCheck(Sql sql) {
        return sql.execute("UPDATE settings SET push_check_url = NULL, push_check_secret = NULL");
    }
}
