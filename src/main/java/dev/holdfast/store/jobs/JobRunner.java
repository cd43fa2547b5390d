package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;
import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.platform.logging.RequestId;
import dev.holdfast.store.jobs.JobClaims.Claim;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** This node's worker on the queue. It claims due jobs, hands each to its {@link JobHandler}, and records how the run ended. */
@Singleton
public class JobRunner {
    private final RateLimitedLog quiet = new RateLimitedLog(JobRunner.class);
    private final Set<Claim> running = ConcurrentHashMap.newKeySet();
    private final AtomicInteger pollsWanted = new AtomicInteger();
    private final Instance<JobHandler> beans;
    private final JobClaims claims;
    private final RetryPolicy retryPolicy;
    private final MeterRegistry metrics;
    private final Vertx vertx;
    private volatile Map<String, JobHandler> handlers = Map.of();

    JobRunner(
            Instance<JobHandler> beans, JobClaims claims, RetryPolicy retryPolicy, MeterRegistry metrics, Vertx vertx) {
        this.vertx = vertx;
        this.beans = beans;
        this.claims = claims;
        this.retryPolicy = retryPolicy;
        this.metrics = metrics;
    }

    /** Begins to claim jobs. Call this after the node has joined the cluster. */
    public Uni<Void> start() {
        Map<String, JobHandler> found = beans.stream().collect(Collectors.toMap(JobHandler::kind, handler -> handler));
        return claims.giveBack().invoke(() -> handlers = found);
    }

    public void claimNoMore() {
        handlers = Map.of();
    }

    public boolean idle() {
        return running.isEmpty() && pollsWanted.get() == 0;
    }

    /** Gives back the claims of the jobs that are still running, for other nodes or the next start. */
    public Uni<Void> stop() {
        return claims.giveBack();
    }

    public Set<String> kinds() {
        return handlers.keySet();
    }

    /** Looks for due jobs now. One poll runs at a time, and any number of calls during a poll cause one more. */
    public void poll() {
        if (pollsWanted.getAndIncrement() == 0) {
            pollOnce();
        }
    }

    @Scheduled(every = "1s")
    Uni<Void> tick() {
        return done().invoke(this::poll);
    }

    @Scheduled(every = "4s", concurrentExecution = SKIP)
    Uni<Void> renew() {
        return when(!running.isEmpty(), () -> quiet.survive("Renewing job claims", claims.renew(List.copyOf(running))));
    }

    private void pollOnce() {
        pollsWanted.set(1);
        Map<String, JobHandler> known = handlers;
        Uni<List<Claim>> poll =
                claims.take(freeSlots(known)).invoke(taken -> taken.forEach(claim -> begin(claim, known)));
        quiet.start("Claiming jobs", poll.eventually(this::pollAgainIfWanted));
    }

    private void pollAgainIfWanted() {
        if (pollsWanted.decrementAndGet() > 0) {
            pollOnce();
        }
    }

    /** How many more jobs of each kind may start. A kind with no free slot is left out. */
    private Map<String, Integer> freeSlots(Map<String, JobHandler> known) {
        Map<String, Integer> slots = new HashMap<>();
        known.forEach((kind, handler) -> slots.put(kind, handler.concurrency()));
        running.forEach(
                claim -> slots.computeIfPresent(claim.job().kind(), (kind, free) -> free > 1 ? free - 1 : null));
        return slots;
    }

    private void begin(Claim claim, Map<String, JobHandler> known) {
        Job job = claim.job();
        JobHandler handler = requireNonNull(known.get(job.kind()));
        running.add(claim);
        RequestId.runAs(
                vertx, Objects.requireNonNullElse(job.requestId(), "job-" + job.id()), () -> run(claim, handler));
    }

    private void run(Claim claim, JobHandler handler) {
        Uni<Void> outcome = deferred(() -> handler.run(claim.job()))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull()
                .onItemOrFailure()
                .transformToUni((done, failure) ->
                        failure == null ? succeed(claim) : fail(claim, handler, Problem.of(failure)));
        quiet.start("Recording a job's outcome", outcome.eventually(() -> {
            running.remove(claim);
            poll();
        }));
    }

    private Uni<Void> succeed(Claim claim) {
        count(claim, "done");
        return claims.succeed(claim);
    }

    private Uni<Void> fail(Claim claim, JobHandler handler, Problem problem) {
        Job job = claim.job();
        Cause cause = Cause.of(problem);
        count(claim, cause.label());
        if (RetryDecision.usesAttempt(cause) && cause != Cause.REFUSED) {
            quiet.warn(job.kind(), () -> job.title() + " failed: " + problem.detail());
        }
        return handler.retries(job)
                .chain(mayRetry -> claims.fail(claim, retryPolicy.after(problem, job.attempts(), mayRetry)));
    }

    private void count(Claim claim, String outcome) {
        metrics.counter("holdfast.job.runs", "kind", claim.job().kind(), "outcome", outcome)
                .increment();
    }
}
