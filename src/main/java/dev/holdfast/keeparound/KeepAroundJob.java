package dev.holdfast.keeparound;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.KeepAroundMode;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.pins.Pin;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.pins.PinState;
import dev.holdfast.pins.Pins;
import dev.holdfast.refs.Write;
import dev.holdfast.refs.WriteResult;
import dev.holdfast.refs.Writes;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Converges a repository's keep-around refs on its pins. It changes no ownership, so it cannot bring back a released pin. */
@Singleton
class KeepAroundJob implements JobHandler {
    static final int PAGE = 5000;

    private final Database database;
    private final Catalog catalog;
    private final PinQueries pins;
    private final Writes writes;
    private final KeepAroundReport report;

    KeepAroundJob(Database database, Catalog catalog, PinQueries pins, Writes writes, KeepAroundReport report) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.writes = writes;
        this.report = report;
    }

    @Override
    public String kind() {
        return Pins.JOB;
    }

    @Override
    public int concurrency() {
        return 16;
    }

    /** A fork that cannot be read holds up only the pins that need it: the job fails at the end, when the others are written. */
    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = new RepositoryId(job.repositoryId());
        List<Throwable> forkFailures = new CopyOnWriteArrayList<>();
        return each(id, PinState.PENDING, page -> keep(id, page, forkFailures))
                .call(() -> each(id, PinState.RELEASED, page -> submit(id, Write.releasing(shas(page)))))
                .chain(() -> forkFailures.isEmpty()
                        ? Uni.createFrom().voidItem()
                        : Uni.createFrom().failure(forkFailures.get(0)));
    }

    @Override
    public Uni<Boolean> retries(Job job) {
        return catalog.withMode(new RepositoryId(job.repositoryId())).map(found -> found.mode() != KeepAroundMode.ONCE);
    }

    private Uni<Void> each(RepositoryId id, PinState state, Function<List<Pin>, Uni<?>> step) {
        return Loops.pages(after -> pins.unsettled(database, id, state, after, PAGE), Pin::sha, step);
    }

    private Uni<Void> keep(RepositoryId id, List<Pin> page, List<Throwable> forkFailures) {
        return Loops.each(
                page.stream()
                        .collect(Collectors.groupingBy(pin -> Optional.ofNullable(pin.from())))
                        .entrySet(),
                group -> submit(
                                id,
                                Write.keeping(
                                        shas(group.getValue()), group.getKey().orElse(null)))
                        .call(result -> count(id, result))
                        .onFailure(failure -> group.getKey().isPresent() && forkFailures.add(failure))
                        .recoverWithNull());
    }

    private Uni<WriteResult> submit(RepositoryId id, Write write) {
        return catalog.withMode(id)
                .chain(found -> found.mode() == KeepAroundMode.PAUSED
                        ? KeepAroundMode.pausedProblem().uni()
                        : writes.submit(id, write));
    }

    private Uni<?> count(RepositoryId id, WriteResult result) {
        List<Sha> written = result.pins().keySet().stream()
                .filter(sha -> result.pins().get(sha) == WriteResult.PinResult.WRITTEN)
                .toList();
        return pins.sources(database, id, written)
                .invoke(sources -> sources.forEach(source -> report.created(source, 1)));
    }

    private static List<Sha> shas(List<Pin> pins) {
        return pins.stream().map(Pin::sha).toList();
    }
}
