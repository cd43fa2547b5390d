package dev.holdfast.migrations;

import dev.holdfast.migrations.postgres.Dependent;
import dev.holdfast.migrations.postgres.Fault;
import dev.holdfast.migrations.postgres.Health;
import dev.holdfast.migrations.postgres.Quote;
import dev.holdfast.migrations.postgres.Session;
import dev.holdfast.migrations.postgres.Table;
import dev.holdfast.migrations.postgres.Tables;
import dev.holdfast.migrations.rules.Arguments;
import dev.holdfast.migrations.rules.Ddl;
import dev.holdfast.migrations.rules.Keyset;
import dev.holdfast.migrations.rules.Kind;
import dev.holdfast.migrations.rules.Rule;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Checks a request against its database's catalog, and says what it would do. It only reads. */
final class Planner {
    private static final int SAMPLED_PAGES = 2000;
    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

    private final Session session;
    private final Keyset keyset;
    private final List<Dependent> dependents;

    private Planner(Session session, Keyset keyset, List<Dependent> dependents) {
        this.session = session;
        this.keyset = keyset;
        this.dependents = dependents;
    }

    /** The table and the rule, as the catalog has them now. */
    static Uni<Keyset> resolve(Session session, @Nullable String tableName, Kind kind, Arguments arguments) {
        Tables tables = new Tables(session);
        return tables.migratable(tableName)
                .chain(table -> kind.rule(tables, table, arguments).map(rule -> new Keyset(table, rule)));
    }

    static Uni<Planner> inspect(Session session, @Nullable String tableName, Kind kind, Arguments arguments) {
        return resolve(session, tableName, kind, arguments)
                .call(keyset -> rehearse(session, keyset))
                .chain(keyset -> Dependent.find(
                                session, keyset.table(), keyset.rule().cleared())
                        .map(dependents -> new Planner(session, keyset, dependents)));
    }

    /** Has PostgreSQL check the types and the rights that a batch needs, without running one. */
    private static Uni<?> rehearse(Session session, Keyset keyset) {
        return session.transact(TIMEOUT, LOCK_TIMEOUT, "EXPLAIN " + keyset.changeAll())
                .onFailure(Fault.DENIED::caused)
                .transform(failure -> refusal("table", "needs more rights", failure))
                .onFailure(Fault.ERROR::caused)
                .transform(failure -> refusal("arguments", "do not fit the table", failure));
    }

    private static Problem refusal(String field, String complaint, Throwable failure) {
        return ErrorCode.INVALID_ARGUMENT
                .because(field + " " + complaint + ". " + failure.getMessage())
                .with("field", field);
    }

    Table table() {
        return keyset.table();
    }

    void requireAcknowledged(List<String> acknowledged) {
        List<Dependent> open = unacknowledged(acknowledged);
        if (!open.isEmpty()) {
            throw ErrorCode.DEPENDENTS_FOUND
                    .because(("These read a column that the migration would clear: %s. Make each work without it, then"
                                    + " name it in acknowledge. Acknowledging repairs nothing: it only lets the migration start.")
                            .formatted(Quote.list(open, Dependent::name)))
                    .with("dependents", open);
        }
    }

    Uni<Plan> plan(long migrationId, Tuning tuning, List<String> acknowledged) {
        List<String> open =
                unacknowledged(acknowledged).stream().map(Dependent::name).toList();
        return new Tables(session)
                .atLeastOneConstraints(table(), keyset.rule().exclusive())
                .map(old -> statements(new Ddl(migrationId, null, table().schema(), table().name()), tuning, old))
                .chain(statements -> estimate()
                        .chain(estimate -> new Health(session, table())
                                .check(tuning.watched())
                                .map(health -> new Plan(
                                        statements,
                                        estimate.rows(),
                                        estimate.byColumn(),
                                        dependents,
                                        open,
                                        health.hold(),
                                        health.warnings()))));
    }

    private List<Dependent> unacknowledged(List<String> acknowledged) {
        return dependents.stream()
                .filter(dependent -> !dependent.isAmong(acknowledged))
                .toList();
    }

    private List<Plan.PlannedStatement> statements(Ddl ddl, Tuning tuning, List<String> oldConstraints) {
        List<Plan.PlannedStatement> all = new ArrayList<>();
        BiConsumer<Step, String> add = (step, sql) -> all.add(new Plan.PlannedStatement(step, sql));
        Keyset.Range range = new Keyset.Range(placeholder("after"), placeholder("through"));
        add.accept(Step.ADD_GUARD, ddl.lock());
        ddl.addGuard(keyset.rule()).forEach(sql -> add.accept(Step.ADD_GUARD, sql));
        add.accept(Step.ADD_GUARD, keyset.highest());
        table().leaves().forEach(leaf -> add.accept(Step.BUILD_INDEX, ddl.buildIndex(keyset, leaf)));
        add.accept(Step.RUN_BATCHES, keyset.find(range, tuning.batchSize()));
        add.accept(Step.RUN_BATCHES, keyset.change(range, tuning.subBatchSize()));
        add.accept(Step.PROVE, keyset.remaining(range.after(), tuning.batchSize()));
        if (!keyset.rule().exclusive().isEmpty()) {
            add.accept(Step.ADD_CONSTRAINT, ddl.lock());
            add.accept(Step.ADD_CONSTRAINT, ddl.addConstraint(keyset.rule()));
            add.accept(Step.VALIDATE_CONSTRAINT, ddl.validateConstraint());
            for (String name : oldConstraints) {
                add.accept(Step.DROP_OLD_CONSTRAINT, ddl.lock());
                add.accept(Step.DROP_OLD_CONSTRAINT, ddl.dropConstraint(name));
            }
        }
        table().leaves().forEach(leaf -> add.accept(Step.DROP_INDEX, ddl.dropIndex(ddl.index(leaf))));
        add.accept(Step.DROP_GUARD, ddl.lock());
        add.accept(Step.DROP_GUARD, ddl.dropGuard());
        return all;
    }

    private List<String> placeholder(String end) {
        return table().key().stream()
                .map(column -> "<" + end + " " + column.name() + ">")
                .toList();
    }

    private record Estimate(long rows, Map<String, Long> byColumn) {}

    /** Exact for a small table. It goes by the size on disk, since a table may never have been analyzed. */
    private Uni<Estimate> estimate() {
        return session.one("""
                        SELECT coalesce(sum(pg_relation_size(id::oid)), 0)::float8 / current_setting('block_size')::int
                        FROM unnest($1::bigint[]) id
                        """, row -> Math.min(1, SAMPLED_PAGES / row.getDouble(0)), (Object) table().leafIds())
                .chain(share -> session.transact(TIMEOUT, LOCK_TIMEOUT, keyset.sample(share * 100))
                        .map(rows -> scale(rows.get(0), share)));
    }

    private Estimate scale(Row sample, double share) {
        Map<String, Long> byColumn = new LinkedHashMap<>();
        for (Rule.Change change : keyset.rule().changes("t.")) {
            byColumn.put(change.column().name(), Math.round(sample.getLong(1 + byColumn.size()) / share));
        }
        return new Estimate(Math.round(sample.getLong(0) / share), byColumn);
    }
}
