package dev.holdfast.store.catalog;

import dev.holdfast.model.Loss;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;

/** The {@code losses} table. For each corrupt replica that could not be replaced, it holds what was last found to be lost. */
@Singleton
public class LossesTable {
    public Uni<Void> record(Sql sql, RepositoryId id, Loss loss) {
        return sql.execute(
                """
                INSERT INTO losses (repository_id, node, objects, object_count, refs, ref_count, pins, pin_count)
                SELECT repository_id, node, $3, $4, $5, $6, $7, $8 FROM replicas WHERE repository_id = $1 AND node = $2
                ON CONFLICT (repository_id, node) DO UPDATE
                SET objects = $3, object_count = $4, refs = $5, ref_count = $6, pins = $7, pin_count = $8""",
                id,
                loss.node(),
                Sql.texts(loss.objects(), Sha::hex),
                loss.objectCount(),
                Sql.texts(loss.refs(), RefName::value),
                loss.refCount(),
                Sql.texts(loss.pins(), Sha::hex),
                loss.pinCount());
    }

    public Uni<Void> clear(Sql sql, RepositoryId id, String node) {
        return sql.execute("DELETE FROM losses WHERE repository_id = $1 AND node = $2", id, node);
    }

    /** The losses in order of node. Each list within a loss holds up to {@code limit} entries, after the first {@code skip}. */
    public Uni<List<Loss>> list(Sql sql, RepositoryId id, int skip, int limit) {
        return sql.list("""
                SELECT node, objects[$2::int:$3::int] AS objects, object_count, refs[$2::int:$3::int] AS refs, ref_count,
                       pins[$2::int:$3::int] AS pins, pin_count
                FROM losses JOIN replicas USING (repository_id, node)
                WHERE repository_id = $1 AND state = 'corrupt' ORDER BY node""", LossesTable::loss, id, skip + 1, skip + limit);
    }

    private static Loss loss(Row row) {
        return new Loss(
                row.getString("node"),
                Stream.of(row.getArrayOfStrings("objects")).map(Sha::new).toList(),
                row.getInteger("object_count"),
                Stream.of(row.getArrayOfStrings("refs")).map(RefName::new).toList(),
                row.getInteger("ref_count"),
                Stream.of(row.getArrayOfStrings("pins")).map(Sha::new).toList(),
                row.getInteger("pin_count"));
    }
}
