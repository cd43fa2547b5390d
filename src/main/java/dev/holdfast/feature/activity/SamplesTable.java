package dev.holdfast.feature.activity;

import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The {@code node_samples} table. */
@Singleton
class SamplesTable {
    private static final Duration KEPT = Duration.ofMinutes(10);

    record DiskSpace(long freeBytes, long sizeBytes) {}

    public record Sample(
            Instant at,

            @Schema(description = "How long ago that was, by the database's clock.")
            double ageSeconds,

            @Schema(description = "The time since the node's sample before.")
            double seconds,

            @Schema(description = "The writes that the node committed as a primary in that time.")
            long writes,

            @Schema(description = "The pending and dead pins of the whole installation.")
            long waitingPins,

            @Schema(description = "Null if the disk could not be measured.") @Nullable
            Long freeBytes,

            @Nullable Long sizeBytes) {}

    /**
     * Stores a sample, and deletes the node's old samples. Counting the waiting pins reads them all, so only the running node with the
     * lowest name does that. The others copy the number from its latest sample.
     */
    Uni<Void> add(Sql sql, String node, Duration period, long writes, Optional<DiskSpace> space) {
        return sql.execute(
                """
                WITH old AS (DELETE FROM node_samples WHERE node = $1 AND at < now() - $2::float8 * interval '1 second')
                INSERT INTO node_samples (node, seconds, writes, free_bytes, size_bytes, waiting_pins)
                VALUES ($1, $3, $4, $5, $6, coalesce(
                  (SELECT waiting_pins FROM node_samples WHERE node < $1 AND at > now() - interval '8 seconds' ORDER BY node, at DESC LIMIT 1),
                  (SELECT count(*) FROM pins WHERE state = 'pending' AND EXISTS (SELECT FROM repositories WHERE id = repository_id))))""",
                node,
                Sql.seconds(KEPT),
                Sql.seconds(period),
                writes,
                space.map(DiskSpace::freeBytes).orElse(null),
                space.map(DiskSpace::sizeBytes).orElse(null));
    }

    /** A node's samples, oldest first. */
    Uni<List<Sample>> of(Sql sql, String node) {
        return sql.list("""
                SELECT at, round(extract(epoch FROM clock_timestamp() - at), 3)::float8 AS age, seconds, writes, waiting_pins, free_bytes, size_bytes
                FROM node_samples WHERE node = $1 AND at >= now() - $2::float8 * interval '1 second' ORDER BY at""", SamplesTable::sample, node, Sql.seconds(KEPT));
    }

    private static Sample sample(Row row) {
        return new Sample(
                row.getOffsetDateTime("at").toInstant(),
                row.getDouble("age"),
                row.getDouble("seconds"),
                row.getLong("writes"),
                row.getLong("waiting_pins"),
                row.getLong("free_bytes"),
                row.getLong("size_bytes"));
    }
}
