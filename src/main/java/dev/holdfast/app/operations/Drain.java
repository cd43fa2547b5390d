package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.feature.webhooks.WebhookRunner;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.RequestAdmission;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.DeferredRefs;
import dev.holdfast.store.jobs.JobRunner;
import dev.holdfast.store.lease.Leases;
import dev.holdfast.store.nodes.Node;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.quarkus.scheduler.Scheduler;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;

/**
 * The steps that stop the node without failing a request. They run on the shutdown thread, while all of Quarkus still works:
 *
 * <ol>
 *   <li>Turn unready, claim no more jobs, hand the webhooks over, and tell the peers, which choose other primaries.
 *   <li>Go on serving until the peers and the load balancers have noticed.
 *   <li>Refuse new clients. Finish the requests in flight, and the pushes whose packs peers have yet to fetch from here.
 *   <li>Refuse peers too, with an error which says that nothing was changed. Finish their calls in flight.
 *   <li>Give back the claims on jobs and webhooks, release leases, and sync the replicas.
 * </ol>
 *
 * Every wait is bounded. Work that is cut off at the deadline is as safe as it would be in a crash.
 */
@Singleton
class Drain {
    private static final Logger LOG = Logger.getLogger(Drain.class);
    private static final Duration STORE_DEADLINE = Duration.ofSeconds(5);

    /** A job or a webhook's delivery can run again elsewhere, so the node waits only briefly for them. */
    private static final Duration JOBS_DEADLINE = Duration.ofSeconds(2);

    private static final Duration POLL = Duration.ofMillis(50);

    private final RateLimitedLog quiet = new RateLimitedLog(Drain.class);
    private final RequestAdmission admission;
    private final Membership membership;
    private final JobRunner runner;
    private final WebhookRunner webhooks;
    private final Leases leases;
    private final DeferredRefs deferredRefs;
    private final ReplicaCache replicas;
    private final Settings.Stop limits;

    Drain(
            RequestAdmission admission,
            Membership membership,
            JobRunner runner,
            WebhookRunner webhooks,
            Leases leases,
            DeferredRefs deferredRefs,
            ReplicaCache replicas,
            Settings settings) {
        this.admission = admission;
        this.membership = membership;
        this.runner = runner;
        this.webhooks = webhooks;
        this.leases = leases;
        this.deferredRefs = deferredRefs;
        this.replicas = replicas;
        this.limits = settings.stop();
    }

    void run(@Observes ShutdownDelayInitiatedEvent event, Scheduler scheduler) {
        admission.moveTo(RequestAdmission.State.LEAVING);
        LOG.info("Stopping: this node is no longer ready");
        runner.claimNoMore();
        webhooks.handOver();
        giveNotice();
        finishRequests();
        scheduler.pause();
        await(deadlineIn(JOBS_DEADLINE), () -> runner.idle() && webhooks.idle());
        attempt("Giving back job claims", runner.stop());
        webhooks.abandonDeliveries();
        await(deadlineIn(STORE_DEADLINE), webhooks::idle);
        attempt("Releasing leases", leases.close());
        await(deadlineIn(STORE_DEADLINE), deferredRefs::isEmpty);
        replicas.closeAll();
    }

    /** Tells the peers, and waits. If the notice was not recorded, the node has lost its database or its name, and waiting helps nobody. */
    private void giveNotice() {
        long delayEnds = deadlineIn(limits.delay());
        attempt("Leaving", membership.leave());
        long leftAt = System.nanoTime();
        if (membership.stopping(membership.self())) {
            await(deadlineIn(STORE_DEADLINE), () -> peersHaveHeard(leftAt));
            await(delayEnds, () -> false);
        }
    }

    /** A peer reads the other nodes' state with each heartbeat. So a peer whose last heartbeat came after the notice has heard. */
    private boolean peersHaveHeard(long leftAt) {
        Duration sinceLeaving = Duration.ofNanos(System.nanoTime() - leftAt);
        attempt("Looking at the peers", membership.refresh());
        return membership.members().stream()
                .filter(Node::healthy)
                .allMatch(peer -> peer.silentFor().compareTo(sinceLeaving) < 0);
    }

    private void finishRequests() {
        long deadline = deadlineIn(limits.timeout());
        admission.moveTo(RequestAdmission.State.PEERS_ONLY);
        boolean finished = await(deadline, () -> admission.requests() == 0 && !replicas.holdsWrites());
        admission.moveTo(RequestAdmission.State.CLOSED);
        if (!finished || !await(deadline, () -> admission.requests() + admission.latePeerCalls() == 0)) {
            int inFlight = admission.requests() + admission.latePeerCalls();
            LOG.warnf("HOLDFAST_STOP_TIMEOUT is over. Cutting off the requests still in flight: %d", inFlight);
        }
    }

    private void attempt(String step, Uni<?> work) {
        Problem late = Cause.TIMEOUT.because("The store did not answer in time.");
        Uni<?> bounded = work.ifNoItem().after(STORE_DEADLINE).failWith(late);
        block(quiet.survive(step, bounded));
    }

    private static long deadlineIn(Duration duration) {
        return System.nanoTime() + duration.toNanos();
    }

    private static boolean await(long deadline, BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            if (deadline - System.nanoTime() <= 0) {
                return false;
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        return true;
    }
}
