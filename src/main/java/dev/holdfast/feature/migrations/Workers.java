package dev.holdfast.feature.migrations;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.feature.migrations.postgres.Hold;
import dev.holdfast.feature.migrations.postgres.Targets;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.jboss.logging.Logger;

/** Claims the migrations that are due in the databases that this node knows, and gives each a {@link Turn}. */
@Singleton
class Workers {
    private static final Logger LOG = Logger.getLogger(Workers.class);

    private final RateLimitedLog quiet = new RateLimitedLog(Workers.class);
    private final Database database;
    private final MigrationRows rows;
    private final BatchStore batches;
    private final Targets targets;
    private final MigrationMetrics metrics;
    private final String node;
    private final Uni<Void> formerClaimsFreed;

    Workers(
            Database database,
            MigrationRows rows,
            BatchStore batches,
            Targets targets,
            MigrationMetrics metrics,
            Settings settings) {
        this.database = database;
        this.rows = rows;
        this.batches = batches;
        this.targets = targets;
        this.metrics = metrics;
        this.node = settings.node().name();
        this.formerClaimsFreed = quiet.survive("Freeing former claims on migrations", Claim.forget(database, node))
                .memoize()
                .indefinitely();
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> poll() {
        if (targets.names().isEmpty()) {
            return Uni.createFrom().voidItem();
        }
        return quiet.survive(
                "Claiming migrations",
                formerClaimsFreed
                        .chain(() -> Claim.takeDue(database, rows, node, targets.names()))
                        .invoke(claims -> claims.forEach(claim -> quiet.start("A migration's step", work(claim)))));
    }

    /** Looks for work now, ahead of the next poll. */
    void wake() {
        quiet.start("Claiming migrations", poll());
    }

    private Uni<?> work(Claim claim) {
        return new Turn(claim, targets, batches, metrics)
                .run()
                .chain(claim::release)
                .invoke(verdict -> log(claim, verdict))
                .call(verdict -> verdict.delay().isZero() ? Uni.createFrom().voidItem() : Loop.nap(verdict.delay()))
                .invoke(this::wake)
                .replaceWithVoid()
                .onFailure()
                .recoverWithUni(failure -> giveUpClaim(claim, failure));
    }

    /** The claim is another's already or soon runs out, so the step is run again either way. */
    private Uni<Void> giveUpClaim(Claim claim, Throwable failure) {
        String cause = failure instanceof Stopped
                ? "Another turn has taken over."
                : Problem.of(failure).detail();
        quiet.warn("claim", () -> subject(claim) + ": this node lost its claim. " + cause);
        return Uni.createFrom().voidItem();
    }

    private static String subject(Claim claim) {
        return "Migration %d, %s".formatted(claim.migration().id(), claim.step().label());
    }

    private void log(Claim claim, Verdict verdict) {
        String subject = subject(claim);
        Hold hold = verdict.hold();
        if (hold != null) {
            quiet.warn("hold", () -> subject + ": holding. " + hold.detail());
        } else if (verdict.error() != null) {
            quiet.warn(
                    "error",
                    () -> subject + ": " + verdict.error() + " It is "
                            + verdict.next().state().label() + ".");
        } else {
            LOG.infof("%s: ended. It is %s.", subject, verdict.next().state().label());
        }
    }
}
