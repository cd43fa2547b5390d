package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Targets;
import dev.holdfast.feature.migrations.rules.Arguments;
import dev.holdfast.feature.migrations.rules.Kind;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/** What an operator can do. An action that should be quick waits a moment for the workers, so that it is done on return. */
@Singleton
class Migrations {
    private static final Duration PATIENCE = Duration.ofSeconds(3);
    private static final Duration LOOK_EVERY = Duration.ofMillis(25);

    private final MigrationStore store;
    private final Targets targets;
    private final Workers workers;

    Migrations(MigrationStore store, Targets targets, Workers workers) {
        this.store = store;
        this.targets = targets;
        this.workers = workers;
    }

    Uni<Plan> plan(NewMigration request) {
        Tuning tuning = request.tuning();
        return inspect(
                request,
                (planner, subject) -> store.nextId().call(planner::tryOut).chain(id -> planner.plan(id, tuning)));
    }

    /** Gives the migration as it was queued. Unless it holds or has many values to check, its guard is in place by then. */
    Uni<Migration> start(NewMigration request) {
        Tuning tuning = request.tuning();
        return inspect(
                        request,
                        (planner, subject) -> store.requireFree(
                                        subject.database(), planner.table().root())
                                .chain(store::nextId)
                                .call(planner::tryOut)
                                .invoke(planner::requireAcknowledged)
                                .chain(() ->
                                        store.insert(subject, planner.table().root(), tuning, planner.start())))
                .invoke(workers::wake)
                .call(queued -> settle(queued, now -> !awaitsGuard(now.lifecycle()) || isHeld(now)));
    }

    Uni<Migration> pause(long id) {
        return act(id, Lifecycle::pause).chain(paused -> settle(paused, now -> now.node() == null));
    }

    Uni<Migration> resume(long id) {
        return act(id, Lifecycle::resume);
    }

    Uni<Migration> retry(long id) {
        return act(id, Lifecycle::retry);
    }

    Uni<Migration> cancel(long id) {
        return act(id, Lifecycle::cancel).chain(this::awaitRemoval);
    }

    Uni<Migration> finalizeRows(long id) {
        return act(id, Lifecycle::finalizing);
    }

    Uni<Migration> tighten(long id) {
        return store.act(
                        id,
                        migration -> migration
                                .lifecycle()
                                .tighten(migration.subject().kind()))
                .invoke(workers::wake);
    }

    Uni<Migration> dropGuard(long id) {
        return store.act(
                        id,
                        migration -> migration
                                .lifecycle()
                                .dropGuard(migration.subject().kind()))
                .invoke(workers::wake)
                .chain(this::awaitRemoval);
    }

    private <T> Uni<T> inspect(NewMigration request, BiFunction<Planner, Migration.Subject, Uni<T>> work) {
        String database = targets.resolve(request.database());
        Kind kind = Input.constant("kind", Input.required("kind", request.kind()), Kind.class);
        Arguments arguments = Input.required("arguments", request.arguments());
        List<String> acknowledged = request.acknowledged();
        return targets.withSession(
                database,
                session -> Planner.inspect(session, request.table(), kind, arguments, acknowledged)
                        .chain(planner -> work.apply(
                                planner,
                                new Migration.Subject(
                                        database,
                                        planner.table().schema(),
                                        planner.table().name(),
                                        kind,
                                        arguments))));
    }

    private Uni<Migration> act(long id, Function<Lifecycle, Lifecycle> action) {
        return store.act(id, migration -> action.apply(migration.lifecycle())).invoke(workers::wake);
    }

    private Uni<Migration> awaitRemoval(Migration migration) {
        return settle(migration, now -> now.lifecycle().steps().isEmpty() || (isHeld(now) && now.node() == null));
    }

    private static boolean awaitsGuard(Lifecycle lifecycle) {
        return lifecycle.wants(Step.CHECK_VALUES) || lifecycle.wants(Step.ADD_GUARD);
    }

    private static boolean isHeld(Migration migration) {
        return migration.trouble().hold() != null;
    }

    /** The migration once it is settled, or as it is when patience ends. The action stands even if it cannot be read. */
    private Uni<Migration> settle(Migration migration, Predicate<Migration> settled) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        return Loop.nap(LOOK_EVERY)
                .chain(() -> store.get(migration.id()))
                .repeat()
                .whilst(now -> !settled.test(now) && System.nanoTime() - deadline < 0)
                .collect()
                .last()
                .onFailure()
                .recoverWithItem(migration);
    }
}
