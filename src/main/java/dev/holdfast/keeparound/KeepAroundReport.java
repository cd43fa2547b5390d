package dev.holdfast.keeparound;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.db.Database;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Problem;
import dev.holdfast.problem.QuietLog;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/** Keep-around's log lines and metrics. Each cause has its own, so that contention is never mistaken for failure. */
@Singleton
class KeepAroundReport {
    private static final int MAX_SOURCES = 50;
    private static final int SHAS_PER_LINE = 5;

    private final QuietLog quiet = new QuietLog(KeepAroundReport.class);
    private final Set<String> sources = ConcurrentHashMap.newKeySet();
    private final AtomicLong oldestPendingMillis = new AtomicLong();
    private final MeterRegistry metrics;
    private final Database database;
    private final PinQueries pins;

    KeepAroundReport(MeterRegistry metrics, Database database, PinQueries pins) {
        this.metrics = metrics;
        this.database = database;
        this.pins = pins;
        metrics.gauge(
                "holdfast.keep.around.oldest.pending.seconds", oldestPendingMillis, millis -> millis.get() / 1000.0);
        Stream.of(Cause.values())
                .forEach(cause -> metrics.counter("holdfast.keep.around.unwritten", "reason", cause.label()));
    }

    void answered(String source, Collection<Fate> fates) {
        metrics.counter("holdfast.keep.around.requested", "source", label(source))
                .increment(fates.size());
        created(
                source,
                fates.stream().filter(fate -> fate.outcome() == Outcome.WRITTEN).count());
    }

    void created(String source, long count) {
        metrics.counter("holdfast.keep.around.created", "source", label(source)).increment((double) count);
    }

    void unwritten(RepositoryId id, Collection<Sha> shas, String source, Problem problem) {
        if (shas.isEmpty()) {
            return;
        }
        Cause cause = Cause.of(problem);
        metrics.counter("holdfast.keep.around.unwritten", "reason", cause.label())
                .increment(shas.size());
        quiet.log(
                level(cause),
                cause.label(),
                () -> "%s: reason=%s repository_id=%s source=\"%s\" shas=%s: %s"
                        .formatted(
                                headline(cause),
                                cause.label(),
                                id,
                                source.replace('"', '\''),
                                abridge(shas),
                                problem.detail()));
    }

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> measure() {
        return quiet.survive(
                "Measuring pending pins",
                pins.oldestPending(database).invoke(age -> oldestPendingMillis.set(age.toMillis())));
    }

    private static String headline(Cause cause) {
        return switch (cause) {
            case UNAVAILABLE -> "Keep-around waits for a storage that is unavailable";
            case TIMEOUT -> "Keep-around timed out, and its outcome is unknown";
            case RESOURCE_EXHAUSTED -> "Keep-around waits for a storage that is overloaded or full";
            case CIRCUIT_OPEN -> "Keep-around was held back by an open circuit";
            case LEASE_HELD -> "Keep-around was not tried, as another writer has the lease";
            case LEASE_UNAVAILABLE -> "Keep-around waits for Redis";
            case PAUSED -> "Keep-around is paused";
            case CORRUPT -> "Keep-around failed on a corrupt repository";
        };
    }

    private static Logger.Level level(Cause cause) {
        return switch (cause) {
            case LEASE_HELD, PAUSED -> Logger.Level.INFO;
            case UNAVAILABLE, TIMEOUT, RESOURCE_EXHAUSTED, CIRCUIT_OPEN, LEASE_UNAVAILABLE -> Logger.Level.WARN;
            case CORRUPT -> Logger.Level.ERROR;
        };
    }

    private static String abridge(Collection<Sha> shas) {
        String some = shas.stream().limit(SHAS_PER_LINE).map(Sha::hex).collect(Collectors.joining(","));
        return shas.size() > SHAS_PER_LINE ? some + " and " + (shas.size() - SHAS_PER_LINE) + " more" : some;
    }

    /** Callers choose their sources, and a metric must not grow with them. */
    private String label(String source) {
        if (sources.size() < MAX_SOURCES) {
            sources.add(source);
        }
        return sources.contains(source) ? source : "other";
    }
}
