package dev.holdfast.store.receipts;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** The {@code receipts} table. */
@Singleton
public class ReceiptsTable {
    record Stored(IdempotencyKey key, String answer, long generation) {}

    /** The stored keys that clash with any of these. */
    public Uni<List<IdempotencyKey>> taken(Sql sql, List<IdempotencyKey> keys) {
        return keys.isEmpty()
                ? just(List.of())
                : sql.list(
                        """
                SELECT stored.actor, stored.key, fingerprint FROM unnest($1::text[], $2::text[]) AS given (actor, key),
                       LATERAL (SELECT actor, key, fingerprint FROM receipts WHERE actor = given.actor AND key = given.key LIMIT 1) stored""",
                        ReceiptsTable::key,
                        Sql.texts(keys, IdempotencyKey::actor),
                        Sql.texts(keys, IdempotencyKey::key));
    }

    /**
     * Stores receipts, and tells whether all their keys were free. If not, the transaction must be rolled back. This waits for any other
     * transaction that is storing one of the keys.
     */
    public Uni<Boolean> store(Sql transaction, List<Receipt> receipts, long generation) {
        return transaction
                .update(
                        """
                INSERT INTO receipts (actor, key, fingerprint, answer, generation)
                SELECT actor, key, fingerprint, answer, $5
                FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) AS given (actor, key, fingerprint, answer)
                ORDER BY actor, key
                ON CONFLICT DO NOTHING""",
                        Sql.texts(receipts, receipt -> receipt.key().actor()),
                        Sql.texts(receipts, receipt -> receipt.key().key()),
                        Sql.texts(receipts, receipt -> receipt.key().fingerprint()),
                        Sql.texts(receipts, Receipt::answer),
                        generation)
                .map(stored -> stored == receipts.size());
    }

    Uni<Optional<Stored>> find(Sql sql, IdempotencyKey key) {
        return sql.first(
                "SELECT actor, key, fingerprint, answer, generation FROM receipts WHERE actor = $1 AND key = $2",
                row -> new Stored(key(row), row.getString("answer"), row.getLong("generation")),
                key.actor(),
                key.key());
    }

    /** Deletes up to {@code limit} receipts that are over a day old, and tells how many. */
    Uni<Integer> expire(Sql sql, int limit) {
        return sql.update("""
                DELETE FROM receipts WHERE ctid = ANY(ARRAY(
                    SELECT ctid FROM receipts WHERE created_at < now() - interval '24 hours' ORDER BY created_at LIMIT $1
                    FOR UPDATE SKIP LOCKED))""", limit);
    }

    private static IdempotencyKey key(Row row) {
        return new IdempotencyKey(row.getString("actor"), row.getString("key"), row.getString("fingerprint"));
    }
}
