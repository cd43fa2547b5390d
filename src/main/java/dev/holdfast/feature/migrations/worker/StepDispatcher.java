package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.postgres.TargetDatabases;
import dev.holdfast.feature.migrations.state.MigrationStore;
import dev.holdfast.feature.migrations.state.StepClaim;
import dev.holdfast.feature.migrations.state.StepDecision;
import dev.holdfast.feature.migrations.state.StepStoppedException;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.jboss.logging.Logger;

/**
 * Claims the steps that are due in the target databases that this node knows, and starts a {@link StepRunner} for each.
 */
@Singleton
public class StepDispatcher {
    private static final Logger LOG = Logger.getLogger(StepDispatcher.class);

    private final RateLimitedLog quiet = new RateLimitedLog(StepDispatcher.class);
    private final MigrationStore store;
    private final TargetDatabases targets;
    private final MigrationMetrics metrics;
    private final String node;
    private final Uni<Void> formerClaimsFreed;

    StepDispatcher(MigrationStore store, TargetDatabases targets, MigrationMetrics metrics, Settings settings) {
        this.store = store;
        this.targets = targets;
        this.metrics = metrics;
        this.node = settings.node().name();
        this.formerClaimsFreed = quiet.survive("Freeing former claims on migrations", store.freeClaimsOf(node))
                .memoize()
                .indefinitely();
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> poll() {
        Uni<?> startDueSteps = formerClaimsFreed
                .chain(() -> store.claimDue(node, targets.names()))
                .invoke(claims -> claims.forEach(claim -> quiet.start("A migration's step", run(claim))));
        return when(!targets.names().isEmpty(), () -> quiet.survive("Claiming migrations", startDueSteps));
    }

    /** Looks for work now, without waiting for the next poll. */
    public void wake() {
        quiet.start("Claiming migrations", poll());
    }

    /**
     * If the result cannot be stored, the step is run again anyway: the claim is already another's, or soon expires.
     */
    private Uni<?> run(StepClaim claim) {
        return new StepRunner(claim, targets, metrics)
                .run()
                .chain(claim::release)
                .invoke(decision -> logDecision(claim, decision))
                .chain(decision -> when(!decision.delay().isZero(), () -> delay(decision.delay())))
                .invoke(this::wake)
                .onFailure()
                .invoke(failure -> logLostClaim(claim, failure))
                .onFailure()
                .recoverWithNull();
    }

    private void logLostClaim(StepClaim claim, Throwable failure) {
        String cause = failure instanceof StepStoppedException
                ? "Another worker has taken over."
                : Problem.of(failure).detail();
        quiet.warn("claim", () -> describe(claim) + ": this node lost its claim. " + cause);
    }

    private void logDecision(StepClaim claim, StepDecision decision) {
        String step = describe(claim);
        String state = decision.next().state().label();
        HoldReason hold = decision.hold();
        if (hold != null) {
            quiet.warn("hold", () -> step + ": holding. " + hold.detail());
        } else if (decision.error() != null) {
            quiet.warn("error", () -> step + ": " + decision.error() + " It is " + state + ".");
        } else {
            LOG.infof("%s: ended. It is %s.", step, state);
        }
    }

    private static String describe(StepClaim claim) {
        return "Migration %d, %s".formatted(claim.migration().id(), claim.step().label());
    }
}
