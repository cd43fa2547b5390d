package dev.holdfast.migrations;

import static dev.holdfast.db.Unis.when;

import dev.holdfast.migrations.postgres.Dependent;
import dev.holdfast.migrations.postgres.Dependents;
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
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a request against its database's catalog, and says what it would do. It changes nothing. */
final class Planner {
    private static final int SAMPLED_PAGES = 2000;
    private static final int MAX_STATEMENTS_OF_STEP = 20;
    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

    private final Session session;
    private final Keyset keyset;
    private final Dependents dependents;
    private final boolean hazards;

    private Planner(Session session, Keyset keyset, Dependents dependents, boolean hazards) {
        this.hazards = hazards;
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

    static Uni<Planner> inspect(
            Session session, @Nullable String tableName, Kind kind, Arguments arguments, List<String> acknowledged) {
        return resolve(session, tableName, kind, arguments)
                .chain(keyset -> Dependents.find(
                                session,
                                keyset.table(),
                                keyset.rule().changedColumns(),
                                keyset.rule().exclusive(),
                                acknowledged)
                        .chain(dependents -> keyset.hazards(session)
                                .exist("")
                                .map(hazards -> new Planner(session, keyset, dependents, hazards))));
    }

    Table table() {
        return keyset.table();
    }

    /** Rows are tried only once each dependent is acknowledged. Before, one could fail the trial and hide the others. */
    Uni<?> tryOut(long migrationId) {
        Interference interference = new Interference(keyset, ddl(migrationId));
        return interference
                .refuse(session)
                .chain(() -> new Trial(session, keyset).run(dependents.open() == 0))
                .chain(() -> when(dependents.open() == 0, () -> interference.refuseCollisions(session)));
    }

    void requireAcknowledged() {
        List<Dependent> open = dependents.unacknowledged();
        long more = dependents.open() - open.size();
        if (!open.isEmpty()) {
            throw ErrorCode.DEPENDENTS_FOUND
                    .because(
                            ("These depend on a column that the migration would change: %s%s. Make each work with the change, then"
                                            + " name it in acknowledge. Acknowledging repairs nothing: it only lets the migration start.")
                                    .formatted(
                                            Quote.list(open, Dependent::name),
                                            more == 0 ? "" : ", and " + more + " more"))
                    .with("dependents", open);
        }
    }

    Lifecycle start() {
        return hazards || keyset.misfits(Keyset.ALL_ROWS).isPresent() ? Lifecycle.NEW_WITH_CHECK : Lifecycle.NEW;
    }

    Uni<Plan> plan(long migrationId, Tuning tuning) {
        return new Tables(session)
                .atLeastOneConstraints(table(), keyset.rule().exclusive())
                .map(old -> statements(ddl(migrationId), tuning, old))
                .chain(statements -> estimate()
                        .chain(estimate -> new Health(session, table())
                                .check(tuning.watched())
                                .map(health -> plan(statements, estimate, health))));
    }

    private Plan plan(List<Plan.PlannedStatement> statements, Estimate estimate, Health.Report health) {
        List<Plan.PlannedStatement> listed = Stream.of(Step.values())
                .flatMap(step -> statements.stream()
                        .filter(statement -> statement.step() == step)
                        .limit(MAX_STATEMENTS_OF_STEP))
                .toList();
        return new Plan(
                listed,
                statements.size() - listed.size(),
                estimate.rows(),
                estimate.byColumn(),
                dependents.first(),
                dependents.total(),
                dependents.unacknowledged().stream().map(Dependent::name).toList(),
                health.hold(),
                health.warnings());
    }

    private Ddl ddl(long migrationId) {
        return new Ddl(migrationId, null, table().schema(), table().name());
    }

    private List<Plan.PlannedStatement> statements(Ddl ddl, Tuning tuning, List<String> oldConstraints) {
        List<Plan.PlannedStatement> all = new ArrayList<>();
        BiConsumer<Step, String> add = (step, sql) -> all.add(new Plan.PlannedStatement(step, sql));
        Keyset.Range range = new Keyset.Range(placeholder("after"), placeholder("through"));
        keyset.misfits(Keyset.ALL_ROWS).ifPresent(sql -> add.accept(Step.CHECK_VALUES, sql));
        if (hazards) {
            add.accept(
                    Step.CHECK_VALUES,
                    "BEGIN;\n" + keyset.changeWithoutIndex(range, tuning.subBatchSize()) + ";\nROLLBACK");
        }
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
