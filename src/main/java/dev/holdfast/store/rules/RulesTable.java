package dev.holdfast.store.rules;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;

/** The {@code rules} table. Nothing is cached, so a rule holds on every node from the moment that it is stored. */
@Singleton
public class RulesTable {
    /** For a query on {@code repositories}: the column that {@link #hiddenPatterns} reads. */
    public static final String HIDDEN_COLUMN =
            "ARRAY(SELECT pattern FROM rules WHERE rules.repository_id = repositories.id AND hidden ORDER BY position) AS hidden_refs";

    public static List<RefPattern> hiddenPatterns(Row row) {
        return Stream.of(row.getArrayOfStrings("hidden_refs"))
                .map(RefPattern::new)
                .toList();
    }

    public Uni<List<Rule>> list(Sql sql, RepositoryId id) {
        String query =
                "SELECT pattern, deny, unless_scope, hidden FROM rules WHERE repository_id = $1 ORDER BY position";
        return sql.list(query, RulesTable::rule, id);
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
                        Sql.texts(
                                rules,
                                rule -> rule.unlessScope() == null
                                        ? null
                                        : rule.unlessScope().label()),
                        rules.stream().map(Rule::hidden).toArray(Boolean[]::new)));
    }

    /** Reads the columns {@code pattern}, {@code deny}, {@code unless_scope} and {@code hidden}. */
    public static Rule rule(Row row) {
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
