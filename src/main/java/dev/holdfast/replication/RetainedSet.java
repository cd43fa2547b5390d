package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;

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
import dev.holdfast.store.refs.UploadsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Tells which commits a repository's replicas must retain. Housekeeping prunes all others, and replication copies these. */
@Singleton
public class RetainedSet {
    private static final int PAGE = 20_000;

    private final Database database;
    private final Catalog catalog;
    private final RefsTable refs;
    private final RefLog log;
    private final PinQueries pins;
    private final UploadsTable uploads;
    private final Duration defaultGrace;

    RetainedSet(
            Database database,
            Catalog catalog,
            RefsTable refs,
            RefLog log,
            PinQueries pins,
            UploadsTable uploads,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.log = log;
        this.pins = pins;
        this.uploads = uploads;
        this.defaultGrace = settings.upkeep().grace();
    }

    /** The commits of unwritten pins, and the values that refs had or the blobs that were uploaded within the grace period.
     * Some of them may exist on no replica. */
    public Uni<List<Sha>> beyondRefs(RepositoryId id) {
        return unreferenced(id, defaultGrace, Instant.MAX)
                .chain(awaited -> retention(id, awaited, defaultGrace, Instant.MAX))
                .map(Retention::retained);
    }

    /**
     * The retained set for a repack, which calls it on its own worker thread and may block. A value that a ref lost after {@code
     * requestedAt} is always retained. A request with a short grace period may wait days for a node, and must not then prune commits that
     * were still reachable when it was made.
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
            public List<Sha> unwrittenPins() {
                return block(pins.awaited(database, id));
            }

            @Override
            public Retention read(long appliedGeneration) {
                return block(recent(id, appliedGeneration, grace, requestedAt)
                        .chain(recent -> retention(id, recent, grace, requestedAt)));
            }

            @Override
            public List<Sha> readRecent(long appliedGeneration) {
                return block(recent(id, appliedGeneration, grace, requestedAt));
            }

            @Override
            public void fence() {
                block(catalog.raiseFence(database, id));
            }
        };
    }

    /** What is retained without ever having had a ref: the commits of unwritten pins, and recent uploads. */
    private Uni<List<Sha>> unreferenced(RepositoryId id, Duration grace, Instant requestedAt) {
        return pins.awaited(database, id)
                .chain(awaited -> uploads.recent(database, id, grace, requestedAt)
                        .map(blobs ->
                                Stream.concat(awaited.stream(), blobs.stream()).toList()));
    }

    /** Unwritten pins, uploads, and values logged after the generation. Pins are read first, so a pin that is written in between is not missed. */
    private Uni<List<Sha>> recent(RepositoryId id, long generation, Duration grace, Instant requestedAt) {
        return unreferenced(id, grace, requestedAt)
                .chain(awaited -> log.touchedAfter(database, id, generation)
                        .map(touched -> Stream.concat(awaited.stream(), touched.stream())
                                .toList()))
                .call(() -> requireLog(id, generation));
    }

    /** The log's span is read again at the end, since the log may have been trimmed meanwhile. */
    private Uni<Retention> retention(RepositoryId id, List<Sha> alsoRetained, Duration grace, Instant requestedAt) {
        List<Sha> retained = new ArrayList<>(alsoRetained);
        List<Sha> expired = new ArrayList<>();
        return log.span(database, id).map(RefLog.Span::now).chain(now -> {
            Instant cutoff = now.minus(grace);
            return log.forEachOldValue(database, id, old -> {
                        boolean inGrace = old.at().isAfter(cutoff) || old.at().isAfter(requestedAt);
                        (inGrace ? retained : expired).add(old.sha());
                    })
                    .chain(() -> log.span(database, id))
                    // If the grace period reaches back further than the log, any object may still be within it.
                    .map(span -> new Retention(
                            retained, expired, now, span.completeSince().isAfter(cutoff) ? Instant.EPOCH : cutoff));
        });
    }

    private Uni<Void> requireLog(RepositoryId id, long generation) {
        String detail = "The ref log of repository " + id + " was cut short during housekeeping.";
        return log.reaches(database, id, generation)
                .chain(complete -> failIf(!complete, () -> Cause.UNAVAILABLE.because(detail)));
    }

    private static <T> Uni<Void> visit(List<T> page, Consumer<T> action) {
        return done().invoke(() -> page.forEach(action));
    }
}
