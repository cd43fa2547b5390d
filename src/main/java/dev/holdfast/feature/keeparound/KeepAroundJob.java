package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.when;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import dev.holdfast.write.request.WriteResult.PinResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The job that writes the refs of pending pins and removes those of released pins. It changes no owners, so it cannot undo a release. */
@Singleton
class KeepAroundJob implements JobHandler {
    static final int PAGE = 5000;

    private final Database database;
    private final Catalog catalog;
    private final PinsTable pins;
    private final PinQueries queries;
    private final RefUpdates refUpdates;
    private final KeepAroundReport report;

    KeepAroundJob(
            Database database,
            Catalog catalog,
            PinsTable pins,
            PinQueries queries,
            RefUpdates refUpdates,
            KeepAroundReport report) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.queries = queries;
        this.refUpdates = refUpdates;
        this.report = report;
    }

    @Override
    public String kind() {
        return PinsTable.JOB;
    }

    @Override
    public int concurrency() {
        return 16;
    }

    /** A fork that cannot be read holds up only the pins that need that fork. The job writes all other pins first, and then fails. */
    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = job.repositoryId();
        List<Throwable> forkFailures = new CopyOnWriteArrayList<>();
        return eachPage(id, PinState.PENDING, page -> keep(id, page, forkFailures))
                .call(() ->
                        eachPage(id, PinState.RELEASED, page -> submit(id, new Write.ReleasePins(shas(page), null))))
                .chain(() -> failIf(!forkFailures.isEmpty(), () -> forkFailures.get(0)));
    }

    @Override
    public Uni<Boolean> retries(Job job) {
        return catalog.withMode(job.repositoryId()).map(found -> found.mode() != KeepAroundMode.ONCE);
    }

    private Uni<Void> eachPage(RepositoryId id, PinState state, Function<List<Pin>, Uni<?>> step) {
        return Loops.pages(after -> queries.unsettled(database, id, state, after, PAGE), Pin::sha, step);
    }

    /** Makes one write for the pins that name no fork, and one write for each fork. */
    private Uni<Void> keep(RepositoryId id, List<Pin> page, List<Throwable> forkFailures) {
        List<Sha> own = shas(page.stream().filter(pin -> pin.forks().isEmpty()).toList());
        Map<RepositoryId, List<Sha>> byFork = new HashMap<>();
        for (Pin pin : page) {
            for (RepositoryId fork : pin.forks()) {
                byFork.computeIfAbsent(fork, unused -> new ArrayList<>()).add(pin.sha());
            }
        }
        Function<RepositoryId, Uni<?>> fromFork = fork -> write(id, requireNonNull(byFork.get(fork)), fork)
                .chain(result -> removeFork(id, result.pinsThatAre(PinResult.COMMIT_MISSING), fork))
                .onFailure(forkFailures::add)
                .recoverWithNull();
        return when(!own.isEmpty(), () -> write(id, own, null)).chain(() -> Loops.each(byFork.keySet(), fromFork));
    }

    private Uni<WriteResult> write(RepositoryId id, List<Sha> shas, @Nullable RepositoryId fork) {
        return submit(id, new Write.KeepStoredPins(shas, ObjectSource.inFork(fork), null, null))
                .invoke(result -> report.notFoundOnRetry(id, result.pinsThatAre(PinResult.COMMIT_MISSING), fork))
                .call(result -> queries.sources(database, id, result.pinsThatAre(PinResult.WRITTEN))
                        .invoke(sources -> sources.forEach(source -> report.created(source, 1))));
    }

    /** Records that the fork lacks these commits, so that it is not asked for them again. */
    private Uni<Void> removeFork(RepositoryId id, List<Sha> shas, RepositoryId fork) {
        return when(
                !shas.isEmpty(),
                () -> database.transaction(transaction ->
                        catalog.lock(transaction, id).chain(() -> pins.removeFork(transaction, id, shas, fork))));
    }

    private Uni<WriteResult> submit(RepositoryId id, Write.OfPins write) {
        return catalog.withMode(id)
                .chain(found -> found.mode() == KeepAroundMode.PAUSED
                        ? KeepAroundMode.pausedProblem().uni()
                        : refUpdates.copyAndSubmitPins(id, write));
    }

    private static List<Sha> shas(List<Pin> pins) {
        return pins.stream().map(Pin::sha).toList();
    }
}
