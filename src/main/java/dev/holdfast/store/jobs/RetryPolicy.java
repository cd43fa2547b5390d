package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.done;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.Actors;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.util.concurrent.ThreadLocalRandom;
import org.jboss.logging.Logger;

/** This node's retry settings, applied to failures. It also announces each job that dies, in the log and in the event feed. */
@Singleton
class RetryPolicy {
    private final RateLimitedLog quiet = new RateLimitedLog(RetryPolicy.class);
    private final Settings.Retries retries;
    private final EventsTable events;

    RetryPolicy(Settings settings, EventsTable events) {
        this.retries = settings.retries();
        this.events = events;
    }

    RetryDecision after(Problem problem, int attempts, boolean mayRetry) {
        Settings.Retries allowed = mayRetry ? retries : new Settings.Retries(0, retries.firstDelay());
        return RetryDecision.of(
                problem, attempts, allowed, ThreadLocalRandom.current().nextDouble());
    }

    /** Whether {@link JobQueue#wake} would run a job in the state that this decision gives it. */
    boolean wakeable(RetryDecision decision) {
        return !decision.dead() || decision.attempts() > retries.limit() || decision.cause() == Cause.CORRUPT;
    }

    Uni<Void> announceIfDead(Sql transaction, Job job) {
        if (job.state() != JobState.DEAD) {
            return done();
        }
        // A refusal is the mistake of whoever asked for the job, and needs no operator.
        Logger.Level level = job.reason() == Cause.REFUSED ? Logger.Level.INFO : Logger.Level.ERROR;
        quiet.log(level, level.name(), () -> job.title() + " is dead: " + job.lastError());
        String reason = requireNonNull(job.reason()).label();
        JsonObject details = JsonObject.of("job_id", job.id(), "kind", job.kind(), "reason", reason);
        return events.record(transaction, EventType.JOB_DEAD, job.repositoryId(), Actors.HOLDFAST, details);
    }
}
