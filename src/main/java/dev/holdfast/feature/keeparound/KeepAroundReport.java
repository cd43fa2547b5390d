package dev.holdfast.feature.keeparound;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.pins.PinQueries;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.Json;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Keep-around's log lines and metrics. Each cause has its own line and counter, so that contention is never mistaken for failure. */
@Singleton
class KeepAroundReport {
    private static final int MAX_SOURCES = 50;
    private static final int SHAS_PER_LINE = 5;

    private final RateLimitedLog log = new RateLimitedLog(KeepAroundReport.class);
    private final Set<String> sources = new HashSet<>();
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
        Stream.of(Cause.values()).forEach(this::counter);
        Stream.of(Kind.values()).forEach(this::counter);
    }

    /** Reports a request's outcomes in one repository. {@code repository} comes from one of the {@code named} methods. */
    void answered(String repository, String source, Map<Sha, PinOutcome> bySha) {
        metrics.counter("holdfast.keep.around.requested", "source", label(source))
                .increment(bySha.size());
        Function<Sha, Kind> kindOf = sha -> requireNonNull(bySha.get(sha)).kind();
        Map<Kind, List<Sha>> outcomes = bySha.keySet().stream().collect(Collectors.groupingBy(kindOf));
        created(source, outcomes.getOrDefault(Kind.WRITTEN, List.of()).size());
        outcomes.forEach((outcome, shas) -> {
            counter(outcome).increment(shas.size());
            if (outcome == Kind.COMMIT_MISSING || outcome == Kind.REPOSITORY_MISSING) {
                String headline =
                        "Keep-around found no such " + (outcome == Kind.COMMIT_MISSING ? "commit" : "repository");
                String reason = outcome.label();
                log.log(Logger.Level.INFO, reason, () -> line(headline, reason, repository, source, shas));
            }
        });
    }

    /** This is a warning, because the pins' owners were told that their refs would be written, and no request is waiting any more. */
    void notFoundOnRetry(RepositoryId id, Collection<Sha> shas, @Nullable RepositoryId fork) {
        if (!shas.isEmpty()) {
            String where = named(id) + (fork == null ? "" : " from_repository_id=" + fork);
            String headline = "A keep-around retry found no such commit";
            log.warn("retry", () -> headline + ": reason=commit_missing " + where + " shas=" + abridge(shas));
        }
    }

    void created(String source, long count) {
        metrics.counter("holdfast.keep.around.created", "source", label(source)).increment((double) count);
    }

    void unwritten(RepositoryId id, Collection<Sha> shas, String source, Problem problem) {
        if (shas.isEmpty()) {
            return;
        }
        Cause cause = Cause.of(problem);
        counter(cause).increment(shas.size());
        Supplier<String> line = () -> line(headline(cause), cause.label(), named(id), source, shas);
        log.log(level(cause), cause.label(), () -> line.get() + ": " + problem.detail());
    }

    static String named(RepositoryId id) {
        return "repository_id=" + id;
    }

    static String named(RepositoryName name) {
        return "relative_path=" + Json.encode(name.relativePath());
    }

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> measure() {
        Uni<Duration> oldest = pins.oldestPending(database);
        return log.survive("Measuring pending pins", oldest.invoke(age -> oldestPendingMillis.set(age.toMillis())));
    }

    private Counter counter(Cause cause) {
        return metrics.counter("holdfast.keep.around.unwritten", "reason", cause.label());
    }

    private Counter counter(Kind outcome) {
        return metrics.counter("holdfast.keep.around.outcomes", "outcome", outcome.label());
    }

    private static String line(String headline, String reason, String repository, String source, Collection<Sha> shas) {
        return "%s: reason=%s %s source=%s shas=%s"
                .formatted(headline, reason, repository, Json.encode(source), abridge(shas));
    }

    private static String headline(Cause cause) {
        return switch (cause) {
            case UNAVAILABLE -> "Keep-around waits for a storage that is unavailable";
            case TIMEOUT -> "Keep-around timed out, and its outcome is unknown";
            case RESOURCE_EXHAUSTED -> "Keep-around waits for a storage that is overloaded or full";
            case CIRCUIT_OPEN -> "Keep-around was held back by an open circuit";
            case LEASE_HELD -> "Keep-around was not tried, as another writer has the lease";
            case LEASE_UNAVAILABLE -> "Keep-around waits for Redis";
            case CONTENDED -> "Keep-around was overtaken by other work on the repository";
            case PAUSED -> "Keep-around is paused";
            case CORRUPT -> "Keep-around failed on a corrupt repository";
            case REFUSED -> "Keep-around was refused";
        };
    }

    private static Logger.Level level(Cause cause) {
        return switch (cause) {
            case LEASE_HELD, CONTENDED, PAUSED -> Logger.Level.INFO;
            case UNAVAILABLE, TIMEOUT, RESOURCE_EXHAUSTED, CIRCUIT_OPEN, LEASE_UNAVAILABLE -> Logger.Level.WARN;
            case CORRUPT, REFUSED -> Logger.Level.ERROR;
        };
    }

    private static String abridge(Collection<Sha> shas) {
        String some = shas.stream().limit(SHAS_PER_LINE).map(Sha::hex).collect(Collectors.joining(","));
        return shas.size() > SHAS_PER_LINE ? some + " and " + (shas.size() - SHAS_PER_LINE) + " more" : some;
    }

    /** The metric label for a source. Callers choose their sources freely, so all beyond {@link #MAX_SOURCES} share one label. */
    private synchronized String label(String source) {
        if (sources.size() < MAX_SOURCES) {
            sources.add(source);
        }
        return sources.contains(source) ? source : "other";
    }
}
