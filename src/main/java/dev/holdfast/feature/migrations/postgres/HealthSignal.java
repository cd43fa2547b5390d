package dev.holdfast.feature.migrations.postgres;

import dev.holdfast.model.EnumLabels;
import org.jspecify.annotations.Nullable;

/** A measure of a target database's health. A migration waits while a signal is above its limit. */
public enum HealthSignal {
    REPLICATION_LAG(10, "seconds of replication lag"),
    WAL_RATE(128L << 20, "bytes of WAL a second"),
    ARCHIVE_BACKLOG(32, "WAL segments waiting to be archived"),
    AUTOVACUUM(0, "vacuums running on the table");

    private final long defaultLimit;
    private final String unit;

    HealthSignal(long defaultLimit, String unit) {
        this.defaultLimit = defaultLimit;
        this.unit = unit;
    }

    public long defaultLimit() {
        return defaultLimit;
    }

    @Nullable
    HoldReason exceeded(double value, long limit) {
        String detail = "%s: %d, and the limit is %d.".formatted(unit, (long) Math.ceil(value), limit);
        return value > limit ? new HoldReason(EnumLabels.of(this), "The database reports " + detail) : null;
    }

    HoldReason failed(String cause) {
        return new HoldReason(EnumLabels.of(this), "This signal cannot be read, so it holds nothing. " + cause);
    }

    HoldReason denied() {
        String remedy = "Grant it pg_monitor, or set limits." + EnumLabels.of(this) + " to null.";
        return new HoldReason(EnumLabels.of(this), "The role lacks the rights to read this signal. " + remedy);
    }
}
