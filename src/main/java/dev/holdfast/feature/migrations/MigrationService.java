package dev.holdfast.feature.migrations;

import static dev.holdfast.platform.async.Unis.delay;

import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TargetDatabases;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.feature.migrations.rules.RuleArguments;
import dev.holdfast.feature.migrations.state.Migration;
import dev.holdfast.feature.migrations.state.Migration.Definition;
import dev.holdfast.feature.migrations.state.MigrationLifecycle;
import dev.holdfast.feature.migrations.state.MigrationStore;
import dev.holdfast.feature.migrations.state.PaceSettings;
import dev.holdfast.feature.migrations.worker.StepDispatcher;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Carries out an operator's requests. A request only changes the stored state, and a worker then does the work. Where
 * that work should be quick, the request waits up to three seconds for it, so that it is usually done on return.
 */
@Singleton
class MigrationService {
    private static final Duration MAX_WAIT = Duration.ofSeconds(3);
    private static final Duration POLL_EVERY = Duration.ofMillis(25);

    private final MigrationStore store;
    private final TargetDatabases targets;
    private final StepDispatcher dispatcher;

    MigrationService(MigrationStore store, TargetDatabases targets, StepDispatcher dispatcher) {
        this.store = store;
        this.targets = targets;
        this.dispatcher = dispatcher;
    }

    Uni<MigrationPlan> plan(NewMigration request) {
        PaceSettings pace = request.pace();
        return withPlanner(
                request, planner -> store.nextId().call(planner::tryOut).chain(id -> planner.plan(id, pace)));
    }

    /**
     * Returns the migration as it was queued. Its guard is in place by then, unless it is held or has many rows to
     * check.
     */
    Uni<Migration> start(NewMigration request) {
        PaceSettings pace = request.pace();
        return withPlanner(request, planner -> queue(planner, pace))
                .invoke(dispatcher::wake)
                .call(queued -> await(queued, now -> !now.lifecycle().awaitsGuard() || now.hold() != null));
    }

    Uni<Migration> pause(long id) {
        return act(id, (lifecycle, kind) -> lifecycle.pause())
                .chain(paused -> await(paused, now -> now.node() == null));
    }

    Uni<Migration> cancel(long id) {
        return act(id, (lifecycle, kind) -> lifecycle.cancel()).chain(this::awaitRemoval);
    }

    Uni<Migration> dropGuard(long id) {
        return act(id, MigrationLifecycle::dropGuard).chain(this::awaitRemoval);
    }

    private <T> Uni<T> withPlanner(NewMigration request, Function<MigrationPlanner, Uni<T>> work) {
        String database = targets.resolve(request.database());
        MigrationKind kind = Input.constant("kind", Input.required("kind", request.kind()), MigrationKind.class);
        RuleArguments arguments = Input.required("arguments", request.arguments());
        List<String> acknowledged = request.acknowledged();
        Function<Table, Definition> define =
                table -> new Definition(database, table.schema(), table.name(), kind, arguments);
        return targets.withSession(
                database,
                session -> KeysetSql.resolve(session, request.table(), kind, arguments)
                        .chain(keyset ->
                                MigrationPlanner.inspect(session, define.apply(keyset.table()), keyset, acknowledged))
                        .chain(work::apply));
    }

    private Uni<Migration> queue(MigrationPlanner planner, PaceSettings pace) {
        Definition definition = planner.definition();
        String root = planner.table().root();
        return store.requireFree(definition.database(), root)
                .chain(store::nextId)
                .call(planner::tryOut)
                .invoke(planner::requireAcknowledged)
                .chain(() -> store.insert(definition, root, pace, planner.firstState()));
    }

    /** Stores an action without waiting for its work. */
    Uni<Migration> act(long id, BiFunction<MigrationLifecycle, MigrationKind, MigrationLifecycle> action) {
        return store.applyAction(id, now -> action.apply(now.lifecycle(), now.kind()))
                .invoke(dispatcher::wake);
    }

    private Uni<Migration> awaitRemoval(Migration migration) {
        return await(migration, now -> now.lifecycle().steps().isEmpty() || (now.hold() != null && now.node() == null));
    }

    /**
     * Reads the migration until the condition holds or the time is up, and returns it. A failed read does not fail the
     * request, because the action has already been stored.
     */
    private Uni<Migration> await(Migration migration, Predicate<Migration> condition) {
        long deadline = System.nanoTime() + MAX_WAIT.toNanos();
        return delay(POLL_EVERY)
                .chain(() -> store.get(migration.id()))
                .repeat()
                .whilst(now -> !condition.test(now) && System.nanoTime() - deadline < 0)
                .collect()
                .last()
                .onFailure()
                .recoverWithItem(migration);
    }
}
