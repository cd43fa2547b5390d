package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.UUID;

/** The column {@code pool_key}, which says from which object pool an adopted repository borrowed. */
@Singleton
public class PoolMembers {
    /** Any member of the pool. A deleted one counts too, since it may come back. */
    public Uni<Optional<Repository>> any(Sql sql, UUID poolKey) {
        String query = """
                SELECT %1$s FROM repositories WHERE pool_key = $1
                UNION ALL SELECT %1$s FROM deleted_repositories repositories WHERE pool_key = $1
                LIMIT 1""".formatted(Repository.COLUMNS);
        return sql.first(query, Repository::from, poolKey);
    }

    public Uni<Void> add(Sql transaction, UUID poolKey, RepositoryId member) {
        return transaction.execute("UPDATE repositories SET pool_key = $1 WHERE id = $2", poolKey, member);
    }
}
