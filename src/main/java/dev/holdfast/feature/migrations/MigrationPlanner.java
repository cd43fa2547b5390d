package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.state.MigrationStep.ADD_CONSTRAINT;
import static dev.holdfast.feature.migrations.state.MigrationStep.ADD_GUARD;
import static dev.holdfast.feature.migrations.state.MigrationStep.BUILD_INDEX;
import static dev.holdfast.feature.migrations.state.MigrationStep.CHECK_VALUES;
import static dev.holdfast.feature.migrations.state.MigrationStep.DROP_GUARD;
import static dev.holdfast.feature.migrations.state.MigrationStep.DROP_INDEX;
import static dev.holdfast.feature.migrations.state.MigrationStep.DROP_OLD_CONSTRAINT;
import static dev.holdfast.feature.migrations.state.MigrationStep.PROVE;
import static dev.holdfast.feature.migrations.state.MigrationStep.RUN_BATCHES;
import static dev.holdfast.feature.migrations.state.MigrationStep.VALIDATE_CONSTRAINT;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.migrations.MigrationPlan.PlannedStatement;
import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Dependent;
import dev.holdfast.feature.migrations.postgres.DependentList;
import dev.holdfast.feature.migrations.postgres.SqlText;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.feature.migrations.postgres.TargetHealth;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.MigrationDdl;
import dev.holdfast.feature.migrations.rules.RowRule;
import dev.holdfast.feature.migrations.rules.TrialTable;
import dev.holdfast.feature.migrations.state.Migration.Definition;
import dev.holdfast.feature.migrations.state.MigrationLifecycle;
import dev.holdfast.feature.migrations.state.MigrationStep;
import dev.holdfast.feature.migrations.state.PaceSettings;
import dev.holdfast.platform.errors.ErrorCode;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Checks one request against its target database, and says what the migration would do. It changes nothing.
 *
 * @param hasHazards whether a trigger, constraint or index might refuse single rows
 */
record MigrationPlanner(
        TargetSession session, Definition definition, KeysetSql keyset, DependentList dependents, boolean hasHazards) {
    private static final int SAMPLED_PAGES = 2000;
    private static final int MAX_STATEMENTS_OF_STEP = 20;
    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

    /** Counts pages by the size on disk, because a table may never have been analyzed. */
    private static final String PAGES = """
            SELECT coalesce(sum(pg_relation_size(id::oid)), 0)::float8 / current_setting('block_size')::int
            FROM unnest($1::bigint[]) id
            """;

    private record Estimate(long rows, Map<String, Long> byColumn) {}

    static Uni<MigrationPlanner> inspect(
            TargetSession session, Definition definition, KeysetSql keyset, List<String> acknowledged) {
        RowRule rule = keyset.rule();
        Uni<Boolean> hazards = keyset.hazards(session).exist();
        return DependentList.find(session, keyset.table(), rule.changedColumns(), rule.exclusive(), acknowledged)
                .chain(found -> hazards.map(exist -> new MigrationPlanner(session, definition, keyset, found, exist)));
    }

    Table table() {
        return keyset.table();
    }

    /**
     * Refuses a migration that cannot work. Rows are tried only once every dependent is acknowledged. Before that, one
     * dependent could fail the trial, and the operator would not be told of the others.
     */
    Uni<?> tryOut(long migrationId) {
        boolean acknowledged = dependents.unacknowledgedTotal() == 0;
        ConflictCheck conflicts =
                new ConflictCheck(session, keyset, ddl(migrationId).guardTrigger());
        return conflicts
                .refuseRulesAndTriggers()
                .chain(() -> new MigrationTrial(session, keyset, TrialTable.of(keyset)).run(acknowledged))
                .chain(() -> when(acknowledged, conflicts::refuseCollisions));
    }

    void requireAcknowledged() {
        List<Dependent> listed = dependents.unacknowledged();
        long more = dependents.unacknowledgedTotal() - listed.size();
        if (!listed.isEmpty()) {
            String names = SqlText.list(listed, Dependent::name) + (more == 0 ? "" : ", and " + more + " more");
            String detail = "These depend on a column that the migration would change: " + names
                    + ". Make each work with the change, then name it in acknowledge."
                    + " Acknowledging repairs nothing: it only lets the migration start.";
            throw ErrorCode.DEPENDENTS_FOUND.because(detail).with("dependents", listed);
        }
    }

    MigrationLifecycle firstState() {
        boolean needsCheck =
                hasHazards || keyset.checkConversion(KeysetSql.ALL_ROWS).isPresent();
        return needsCheck ? MigrationLifecycle.NEW_WITH_CHECK : MigrationLifecycle.NEW;
    }

    Uni<MigrationPlan> plan(long migrationId, PaceSettings pace) {
        return new TableInspector(session)
                .atLeastOneConstraints(table(), keyset.rule().exclusive())
                .map(oldConstraints -> statements(ddl(migrationId), pace, oldConstraints))
                .chain(statements -> estimate().chain(estimate -> plan(statements, estimate, pace)));
    }

    private Uni<MigrationPlan> plan(List<PlannedStatement> statements, Estimate estimate, PaceSettings pace) {
        List<PlannedStatement> listed = Stream.of(MigrationStep.values())
                .flatMap(step -> statements.stream()
                        .filter(statement -> statement.step() == step)
                        .limit(MAX_STATEMENTS_OF_STEP))
                .toList();
        return new TargetHealth(session, table())
                .check(pace.signalLimits())
                .map(health -> new MigrationPlan(
                        listed,
                        statements.size() - listed.size(),
                        estimate.rows(),
                        estimate.byColumn(),
                        dependents.listed(),
                        dependents.total(),
                        dependents.unacknowledged().stream()
                                .map(Dependent::name)
                                .toList(),
                        health.hold(),
                        health.warnings()));
    }

    private MigrationDdl ddl(long migrationId) {
        return new MigrationDdl(migrationId, null, table().schema(), table().name());
    }

    private List<PlannedStatement> statements(MigrationDdl ddl, PaceSettings pace, List<String> oldConstraints) {
        List<PlannedStatement> all = new ArrayList<>();
        BiConsumer<MigrationStep, String> add = (step, sql) -> all.add(new PlannedStatement(step, sql));
        KeyRange range = new KeyRange(placeholder("after"), placeholder("through"));
        if (hasHazards) {
            String change = keyset.changeWithoutIndex(range, pace.subBatchSize());
            add.accept(CHECK_VALUES, "BEGIN;\n" + change + ";\nROLLBACK");
        }
        keyset.checkConversion(KeysetSql.ALL_ROWS).ifPresent(sql -> add.accept(CHECK_VALUES, sql));
        add.accept(ADD_GUARD, ddl.lock());
        ddl.addGuard(keyset.rule()).forEach(sql -> add.accept(ADD_GUARD, sql));
        add.accept(ADD_GUARD, keyset.highestKey());
        table().leaves().forEach(leaf -> add.accept(BUILD_INDEX, ddl.buildIndex(keyset, leaf)));
        add.accept(RUN_BATCHES, keyset.find(range, pace.batchSize()));
        add.accept(RUN_BATCHES, keyset.change(range, pace.subBatchSize()));
        add.accept(PROVE, keyset.remaining(range.after(), pace.batchSize()));
        if (definition.kind().addsConstraint()) {
            add.accept(ADD_CONSTRAINT, ddl.lock());
            add.accept(ADD_CONSTRAINT, ddl.addConstraint(keyset.rule()));
            add.accept(VALIDATE_CONSTRAINT, ddl.validateConstraint());
            for (String name : oldConstraints) {
                add.accept(DROP_OLD_CONSTRAINT, ddl.lock());
                add.accept(DROP_OLD_CONSTRAINT, ddl.dropConstraint(name));
            }
        }
        table().leaves().forEach(leaf -> add.accept(DROP_INDEX, ddl.dropIndex(ddl.index(leaf))));
        add.accept(DROP_GUARD, ddl.lock());
        add.accept(DROP_GUARD, ddl.dropGuard());
        return all;
    }

    private List<String> placeholder(String end) {
        return table().key().stream()
                .map(column -> "<" + end + " " + column.name() + ">")
                .toList();
    }

    /**
     * Estimates how many rows would change from a sample of pages. A small table is read whole, so its count is exact.
     */
    private Uni<Estimate> estimate() {
        return session.one(PAGES, row -> Math.min(1, SAMPLED_PAGES / row.getDouble(0)), (Object) table().leafIds())
                .chain(share -> session.transact(TIMEOUT, LOCK_TIMEOUT, keyset.sample(share * 100))
                        .map(rows -> scale(rows.get(0), share)));
    }

    private Estimate scale(Row sample, double share) {
        Map<String, Long> byColumn = new LinkedHashMap<>();
        for (Column column : keyset.rule().changedColumns()) {
            byColumn.put(column.name(), Math.round(sample.getLong(1 + byColumn.size()) / share));
        }
        return new Estimate(Math.round(sample.getLong(0) / share), byColumn);
    }
}
