package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What a repository's replicas keep: housekeeping prunes by it, and replication copies by it. */
@Singleton
public class RetainedSet {
    private static final int PAGE = 20_000;

    private final Database database;
    private final Catalog catalog;
    private final RefsTable refs;
    private final RefLog log;
    private final PinQueries pins;
    private final Duration defaultGrace;

    RetainedSet(Database database, Catalog catalog, RefsTable refs, RefLog log, PinQueries pins, Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.log = log;
        this.pins = pins;
        this.defaultGrace = settings.upkeep().grace();
    }

    /** The commits of unwritten pins, and what was let go of within the grace period. Some may exist nowhere. */
    public Uni<List<Sha>> beyondRefs(RepositoryId id) {
        return pins.awaited(database, id)
                .chain(awaited -> retention(id, awaited, defaultGrace, Instant.MAX))
                .map(Retention::retained);
    }

    /**
     * For a repack, which calls it on its own worker thread. What refs let go of after {@code requestedAt} is retained: a
     * short grace that has waited days for a node must not take what nobody had in mind.
     */
    public Retention.Source source(RepositoryId id, Duration grace, Instant requestedAt) {
        return new Retention.Source() {
            @Override
            public void forEachRef(BiConsumer<RefName, Sha> action) {
                block(Loops.pages(
                                after -> refs.list(database, id, "", after, PAGE),
                                RefsTable.Ref::name,
                                page -> visit(page, ref -> action.accept(ref.name(), ref.sha())))
                        .call(() -> Loops.pages(
                                after -> pins.written(database, id, "", after, PAGE),
                                sha -> sha,
                                page -> visit(page, sha -> action.accept(RefName.keepAround(sha), sha)))));
            }

            @Override
            public List<Sha> writtenAfter(long appliedGeneration) {
                return block(log.writtenAfter(database, id, appliedGeneration)
                        .call(() -> requireLog(id, appliedGeneration)));
            }

            @Override
            public List<Sha> awaited() {
                return block(pins.awaited(database, id));
            }

            @Override
            public Retention read(long appliedGeneration) {
                return block(news(id, appliedGeneration).chain(news -> retention(id, news, grace, requestedAt)));
            }

            @Override
            public List<Sha> readNews(long appliedGeneration) {
                return block(news(id, appliedGeneration));
            }

            @Override
            public void fence() {
                block(catalog.raiseFence(database, id));
            }
        };
    }

    /** Pins are read before the log, so one that is written in between shows in one or the other. */
    private Uni<List<Sha>> news(RepositoryId id, long generation) {
        return pins.awaited(database, id)
                .chain(awaited -> log.touchedAfter(database, id, generation)
                        .map(touched -> Stream.concat(awaited.stream(), touched.stream())
                                .toList()))
                .call(() -> requireLog(id, generation));
    }

    /** The span is read again at the end, since the log may be trimmed meanwhile. */
    private Uni<Retention> retention(RepositoryId id, List<Sha> besides, Duration grace, Instant requestedAt) {
        List<Sha> retained = new ArrayList<>(besides);
        List<Sha> expired = new ArrayList<>();
        return log.span(database, id).map(RefLog.Span::now).chain(now -> {
            Instant cutoff = now.minus(grace);
            return log.forEachLetGo(
                            database,
                            id,
                            letGo -> (letGo.at().isAfter(cutoff) || letGo.at().isAfter(requestedAt)
                                            ? retained
                                            : expired)
                                    .add(letGo.sha()))
                    .chain(() -> log.span(database, id))
                    // With a grace longer than the log remembers, a ref may have let go of anything within it.
                    .map(span -> new Retention(
                            retained, expired, now, span.completeSince().isAfter(cutoff) ? Instant.EPOCH : cutoff));
        });
    }

    private Uni<?> requireLog(RepositoryId id, long generation) {
        return log.reaches(database, id, generation).invoke(whole -> {
            if (!whole) {
                throw Cause.UNAVAILABLE.because(
                        "The ref log of repository " + id + " was cut short during housekeeping.");
            }
        });
    }

    private static <T> Uni<Void> visit(List<T> page, Consumer<T> action) {
        return done().invoke(() -> page.forEach(action));
    }

    /** Each statement has its own deadline. */
    private static <T> T block(Uni<T> query) {
        return query.await().indefinitely();
    }
}
