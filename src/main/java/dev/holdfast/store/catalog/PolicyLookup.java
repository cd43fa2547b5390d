package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.store.rules.RulesTable;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads a repository's rules and the push check in one query. Nothing is cached, so each holds on every node once it is stored. */
@Singleton
public class PolicyLookup {
    private static final String QUERY = """
            SELECT repositories.id, virtual_storage, relative_path, push_check_url, push_check_secret, pattern, deny, unless_scope, hidden
            FROM settings, repositories LEFT JOIN rules ON rules.repository_id = repositories.id
            WHERE repositories.id = ANY($1) ORDER BY position""";

    /** Look-ups that reach one event loop together share a query. The query starts after they all arrived, so no answer is stale. */
    private final Batcher<Thread, RepositoryId, StoredPolicy> lookUps =
            new Batcher<>((loop, ids) -> lookUp(ids), id -> 1);

    private final Database database;

    PolicyLookup(Database database) {
        this.database = database;
    }

    public Uni<StoredPolicy> of(RepositoryId id) {
        return lookUps.submit(Thread.currentThread(), id);
    }

    private Uni<Batcher.Answers<StoredPolicy>> lookUp(List<RepositoryId> ids) {
        Object values = ids.stream().map(RepositoryId::value).distinct().toArray(Long[]::new);
        return database.lookups().list(QUERY, row -> row, values).map(rows -> {
            Map<Long, StoredPolicy> found = rows.stream()
                    .collect(Collectors.groupingBy(
                            row -> row.getLong("id"),
                            Collectors.collectingAndThen(Collectors.toList(), PolicyLookup::policy)));
            return new Batcher.Answers<>(ids.stream()
                    .map(id -> Uni.createFrom()
                            .item(found.get(id.value()))
                            .onItem()
                            .ifNull()
                            .failWith(() -> Repository.notFound(id)))
                    .toList());
        });
    }

    /** A repository has one row for each rule, or one row without a pattern. */
    private static StoredPolicy policy(List<Row> rows) {
        Row first = rows.get(0);
        String url = first.getString("push_check_url");
        return new StoredPolicy(
                rows.stream()
                        .filter(row -> row.getString("pattern") != null)
                        .map(RulesTable::rule)
                        .toList(),
                url == null ? null : new Endpoint(new Secret(url), new Secret(first.getString("push_check_secret"))),
                new RepositoryName(first.getString("virtual_storage"), first.getString("relative_path")));
    }
}
