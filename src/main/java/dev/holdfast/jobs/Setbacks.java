package dev.holdfast.jobs;

import static java.util.Objects.requireNonNull;

import dev.holdfast.config.Settings;
import dev.holdfast.db.Sql;
import dev.holdfast.events.EventType;
import dev.holdfast.events.Events;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Problem;
import dev.holdfast.problem.QuietLog;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.util.concurrent.ThreadLocalRandom;
import org.jboss.logging.Logger;

/** Turns a failure into a {@link Setback} by this node's settings, and announces the deaths that follow. */
@Singleton
class Setbacks {
    private final QuietLog quiet = new QuietLog(Setbacks.class);
    private final Settings.Retries retries;
    private final Events events;

    Setbacks(Settings settings, Events events) {
        this.retries = settings.retries();
        this.events = events;
    }

    Setback after(Problem problem, int attempts, boolean mayRetry) {
        Settings.Retries allowed = mayRetry ? retries : new Settings.Retries(0, retries.firstDelay());
        return Setback.of(
                problem, attempts, allowed, ThreadLocalRandom.current().nextDouble());
    }

    /** Whether {@link Jobs#wake} would run a job that this has befallen. */
    boolean wakeable(Setback setback) {
        return !setback.dead() || setback.attempts() > retries.limit() || setback.cause() == Cause.CORRUPT;
    }

    Uni<Void> announceIfDead(Sql transaction, Job job) {
        if (job.state() != JobState.DEAD) {
            return Uni.createFrom().voidItem();
        }
        quiet.log(
                Logger.Level.ERROR,
                "dead",
                () -> "The %s job %d of repository %d is dead: %s"
                        .formatted(job.kind(), job.id(), job.repositoryId(), job.lastError()));
        JsonObject details = JsonObject.of(
                "job_id",
                job.id(),
                "kind",
                job.kind(),
                "reason",
                requireNonNull(job.reason()).label());
        return events.record(transaction, EventType.JOB_DEAD, job.repositoryId(), details);
    }
}
