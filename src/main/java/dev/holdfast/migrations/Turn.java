package dev.holdfast.migrations;

import static dev.holdfast.db.Unis.when;
import static dev.holdfast.db.Unis.whenPresent;

import dev.holdfast.migrations.postgres.Fault;
import dev.holdfast.migrations.postgres.Health;
import dev.holdfast.migrations.postgres.Hold;
import dev.holdfast.migrations.postgres.Session;
import dev.holdfast.migrations.postgres.TargetFailure;
import dev.holdfast.migrations.postgres.Targets;
import dev.holdfast.migrations.rules.Keyset;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Labels;
import dev.holdfast.problem.Problem;
import io.smallrye.mutiny.Uni;
import java.time.Duration;

/**
 * One try of a claimed step.
 *
 * <p>The claim fences Holdfast's database, and the session fences the migration's: a turn first ends any earlier turn's
 * session, then checks its claim again, and only then works. So a node that was frozen before that check stops at it,
 * and one that was frozen after it wakes to a closed connection.
 */
final class Turn {
    private static final Duration RENEW_EVERY = Duration.ofMillis(500);
    private static final Outcome COMPLETED = new Outcome.Completed();
    private static final Outcome GUARD_LOST = new Outcome.Failed(
            "The guard trigger is disabled or gone. Enable it and retry, or cancel and start again.", true);

    private final Claim claim;
    private final Targets targets;
    private final BatchStore batches;
    private final MigrationMetrics metrics;

    Turn(Claim claim, Targets targets, BatchStore batches, MigrationMetrics metrics) {
        this.claim = claim;
        this.targets = targets;
        this.batches = batches;
        this.metrics = metrics;
    }

    Uni<Outcome> run() {
        Uni<Outcome> attempt = targets.withSession(claim.migration().subject().database(), this::attempt);
        return Uni.combine().any().of(attempt, keepClaim()).onFailure().recoverWithItem(this::explain);
    }

    /** Never succeeds. Its failure cancels the statement that is running; batches stop by themselves, between two. */
    private Uni<Outcome> keepClaim() {
        return Loop.run(() -> Loop.nap(RENEW_EVERY)
                        .chain(claim::renew)
                        .onFailure(Problem.class)
                        .recoverWithItem(claim::migration)
                        .map(now -> claim.step() == Step.RUN_BATCHES || claim.isWanted()))
                .onItem()
                .failWith(Stopped::new)
                .replaceWith(new Outcome.CalledOff());
    }

    private Uni<Outcome> attempt(Session session) {
        SchemaChanges schema = new SchemaChanges(session, claim.migration());
        return session.takeOver(
                        claim.migration().ddl().fingerprint(),
                        Math.toIntExact(claim.migration().id()))
                .chain(claim::renew)
                .invoke(claim::requireWanted)
                .chain(() -> perform(session, schema))
                .onFailure(Fault.LOCK::caused)
                .recoverWithUni(() -> {
                    metrics.failed(claim.migration(), Fault.LOCK);
                    return schema.lockHold().map(hold -> new Outcome.Blocked(hold, null));
                });
    }

    private Uni<Outcome> perform(Session session, SchemaChanges schema) {
        Uni<Work> work = Uni.createFrom().deferred(() -> prepare(session));
        Uni<Work> whenHealthy = work.call(ready -> ready.gate().pass());
        return switch (claim.step()) {
            case CHECK_VALUES -> whenHealthy.chain(Turn::check);
            case ADD_GUARD ->
                done(whenHealthy
                        .call(ready -> schema.addGuard(ready.keyset().rule()))
                        .call(ready -> isAhead(Step.RUN_BATCHES)
                                ? takeBound(ready)
                                : Uni.createFrom().voidItem()));
            case BUILD_INDEX ->
                done(whenHealthy
                        .chain(ready -> schema.buildIndex(ready.keyset()))
                        .chain(claim::expect));
            case RUN_BATCHES -> whenHealthy.chain(ready -> runBatches(ready, schema));
            case PROVE -> whenHealthy.chain(ready -> prove(ready, schema));
            case ADD_CONSTRAINT ->
                done(work.chain(ready -> schema.addConstraint(ready.keyset().rule())));
            case VALIDATE_CONSTRAINT -> validate(schema);
            case DROP_OLD_CONSTRAINT -> done(work.chain(ready -> schema.dropOldConstraints(ready.keyset())));
            case WITHDRAW_CONSTRAINT -> done(schema.withdrawConstraint());
            case DROP_INDEX -> done(schema.dropIndex());
            case DROP_GUARD -> done(schema.dropGuard());
        };
    }

    private Uni<Work> prepare(Session session) {
        Migration.Subject subject = claim.migration().subject();
        return Planner.resolve(session, claim.migration().ddl().tableSql(), subject.kind(), subject.arguments())
                .map(keyset -> new Work(
                        claim, session, keyset, new Gate(claim, new Health(session, keyset.table())), metrics));
    }

    /** Adding the guard waited out every earlier writer, so each row is either within this bound or was guarded. */
    private Uni<Migration> takeBound(Work work) {
        return work.run(work.keyset().highest(), Session.UNLIMITED).chain(highest -> claim.startPass(highest.last()));
    }

    /** A row that is refused would stop the batches halfway, and the guard would fail each update of that row. */
    private static Uni<Outcome> check(Work work) {
        return done(whenPresent(
                                work.keyset().misfits(Keyset.ALL_ROWS),
                                statement -> work.session()
                                        .transact(Session.UNLIMITED, Work.ROW_LOCK_TIMEOUT, statement)
                                        .invoke(result -> Trial.requireNoMisfits(work.keyset(), result)))
                        .chain(() -> work.keyset()
                                .hazards(work.session())
                                .exist(work.claim().migration().ddl().guardTrigger()))
                        .chain(hazards -> when(hazards, new RowCheck(work)::run)))
                .onFailure(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .recoverWithItem(failure -> new Outcome.Failed("Nothing was changed. " + failure.getMessage(), true));
    }

    /** A trigger can skip a row, and a write can get past the guard. So the end of the batches is not yet the finish. */
    private Uni<Outcome> runBatches(Work work, SchemaChanges schema) {
        return new Batches(work, batches)
                .run()
                .chain(outcome -> outcome.equals(COMPLETED) && !isAhead(Step.PROVE)
                        ? prove(work, schema)
                        : Uni.createFrom().item(outcome));
    }

    /** Only the guard keeps the rows right that the proof has passed. */
    private Uni<Outcome> prove(Work work, SchemaChanges schema) {
        return schema.isGuarded(work.keyset().table())
                .chain(guarded -> guarded || !claim.migration().lifecycle().guarded()
                        ? searchForRow(work)
                        : Uni.createFrom().item(GUARD_LOST));
    }

    private Uni<Outcome> searchForRow(Work work) {
        return new Proof(work)
                .run()
                .chain(key -> key.isEmpty()
                        ? Uni.createFrom().item(COMPLETED)
                        : takeBound(work).replaceWith(new Outcome.RowRemains(key.get())));
    }

    private boolean isAhead(Step step) {
        return claim.migration().lifecycle().steps().contains(step);
    }

    /** While the constraint stands, rows that break it cannot be updated, so it goes at the first refusal. */
    private static Uni<Outcome> validate(SchemaChanges schema) {
        return done(schema.validateConstraint())
                .onFailure(Fault.ERROR::caused)
                .recoverWithItem(failure -> new Outcome.Failed(
                        "The constraint is withdrawn, because it could not be validated. " + failure.getMessage(),
                        true));
    }

    private Outcome explain(Throwable failure) {
        if (failure instanceof Stopped) {
            return new Outcome.CalledOff();
        }
        Problem problem = Problem.of(failure);
        if (problem instanceof TargetFailure target) {
            metrics.failed(claim.migration(), target.fault());
            return target.fault().isOutage()
                    ? new Outcome.Blocked(new Hold(Labels.of(target.fault()), target.detail()), target.detail())
                    : new Outcome.Failed(target.detail(), false);
        }
        return problem.code().retryable()
                ? new Outcome.Blocked(new Hold(Labels.of(Fault.UNAVAILABLE), problem.detail()), problem.detail())
                : new Outcome.Failed(problem.detail(), false);
    }

    private static Uni<Outcome> done(Uni<?> step) {
        return step.replaceWith(COMPLETED);
    }
}
