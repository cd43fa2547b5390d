package dev.holdfast.store.rules;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The {@code rules} table. Nothing is cached, so a rule holds on every node from the moment that it is stored. */
@Singleton
public class RulesTable {
    /** For a query on {@code repositories}: the column that {@link #hiddenPatterns} reads. */
    public static final String HIDDEN_COLUMN =
            "ARRAY(SELECT pattern FROM rules WHERE rules.repository_id = repositories.id AND hidden ORDER BY position) AS hidden_refs";

    /** Look-ups that reach one event loop together share a query. The query starts after they all arrived, so no answer is stale. */
    private final Batcher<Thread, RepositoryId, List<Rule>> lookUps =
            new Batcher<>((loop, ids) -> lookUp(ids), id -> 1);

    private final Database database;

    RulesTable(Database database) {
        this.database = database;
    }

    public static List<RefPattern> hiddenPatterns(Row row) {
        return Stream.of(row.getArrayOfStrings("hidden_refs")).map(RefPattern::new).toList();
    }

    /** The repository's rules that do not excuse the caller. */
    public Uni<List<Rule>> binding(Caller caller, RepositoryId id) {
        return lookUps.submit(Thread.currentThread(), id)
                .map(rules -> rules.stream().filter(rule -> rule.binds(caller)).toList());
    }

    public Uni<List<Rule>> list(Sql sql, RepositoryId id) {
        return byRepository(sql, List.of(id)).map(found -> found.getOrDefault(id, List.of()));
    }

    /** The caller has locked the repository, and has asked {@link MixedVersions} unless there are no rules. */
    public Uni<Void> replace(Sql transaction, RepositoryId id, List<Rule> rules) {
        String insert = """
                INSERT INTO rules (repository_id, position, pattern, deny, unless_scope, hidden)
                SELECT $1, position, pattern, string_to_array(deny, ','), unless_scope, hidden
                FROM unnest($2::text[], $3::text[], $4::text[], $5::boolean[])
                     WITH ORDINALITY AS given (pattern, deny, unless_scope, hidden, position)""";
        return transaction
                .execute("DELETE FROM rules WHERE repository_id = $1", id)
                .chain(() -> transaction.execute(
                        insert,
                        id,
                        Sql.texts(rules, Rule::pattern),
                        Sql.texts(rules, rule -> String.join(",", Sql.texts(rule.deny(), ChangeKind::label))),
                        Sql.texts(rules, rule -> rule.unlessScope() == null ? null : rule.unlessScope().label()),
                        rules.stream().map(Rule::hidden).toArray(Boolean[]::new)));
    }

    private Uni<Batcher.Answers<List<Rule>>> lookUp(List<RepositoryId> ids) {
        return byRepository(database.lookups(), ids)
                .map(found -> Batcher.Answers.of(
                        ids.stream().map(id -> found.getOrDefault(id, List.of())).toList()));
    }

    private static Uni<Map<RepositoryId, List<Rule>>> byRepository(Sql sql, List<RepositoryId> ids) {
        String query = """
                SELECT repository_id, pattern, deny, unless_scope, hidden FROM rules
                WHERE repository_id = ANY($1) ORDER BY repository_id, position""";
        Object values = ids.stream().map(RepositoryId::value).distinct().toArray(Long[]::new);
        return sql.list(query, row -> row, values)
                .map(rows -> rows.stream()
                        .collect(Collectors.groupingBy(
                                row -> new RepositoryId(row.getLong("repository_id")),
                                Collectors.mapping(RulesTable::rule, Collectors.toList()))));
    }

    private static Rule rule(Row row) {
        String scope = row.getString("unless_scope");
        return new Rule(
                new RefPattern(row.getString("pattern")),
                Stream.of(row.getArrayOfStrings("deny"))
                        .map(kind -> EnumLabels.find(kind, ChangeKind.class).orElseThrow())
                        .toList(),
                scope == null ? null : EnumLabels.find(scope, Scope.class).orElseThrow(),
                row.getBoolean("hidden"));
    }
}
