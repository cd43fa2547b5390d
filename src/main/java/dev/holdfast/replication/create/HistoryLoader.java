package dev.holdfast.replication.create;

import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.pins.PinRecords.PinWithOwner;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Adds a repository to the catalog together with its refs and pins, as for an adoption or a fork. They are stored a chunk at a time, but all in
 * the transaction that writes the repository's row. So nobody sees a part of them, and a crash leaves nothing.
 */
@Singleton
public class HistoryLoader {
    /** How many refs and pins make a chunk. */
    public static final int CHUNK = 5000;

    /** The first housekeeping gives the repository bitmaps, and starts the grace period of its unreachable objects. */
    private static final Duration FIRST_HOUSEKEEPING = Duration.ofMinutes(10);

    private final Catalog catalog;
    private final RepositoryCreator creator;
    private final RefsTable refs;
    private final PinRecords pins;
    private final JobQueue jobs;
    private final DiskWorkers workers;

    HistoryLoader(
            Catalog catalog,
            RepositoryCreator creator,
            RefsTable refs,
            PinRecords pins,
            JobQueue jobs,
            DiskWorkers workers) {
        this.catalog = catalog;
        this.creator = creator;
        this.refs = refs;
        this.pins = pins;
        this.jobs = jobs;
        this.workers = workers;
    }

    /** Some of a repository's refs and pins. */
    public record Chunk(List<RefsTable.Ref> refs, List<PinWithOwner> pins) {
        public boolean isEmpty() {
            return refs.isEmpty() && pins.isEmpty();
        }
    }

    /** Gives the next chunk, and an empty chunk at the end. It may block only briefly, because the transaction waits meanwhile. */
    @FunctionalInterface
    public interface Source {
        Chunk next() throws IOException;

        /** Gives these refs, and a pin of the owner {@code imported} for each of these commits. */
        static Source of(Stream<RefsTable.Ref> refs, Stream<Sha> pinned) {
            Iterator<RefsTable.Ref> nextRefs = refs.iterator();
            Iterator<PinWithOwner> nextPins = pinned.map(
                            commit -> new PinWithOwner(commit, PinState.KEPT, Ownership.IMPORTED))
                    .iterator();
            return () -> new Chunk(take(nextRefs), take(nextPins));
        }

        private static <T> List<T> take(Iterator<T> items) {
            List<T> chunk = new ArrayList<>();
            while (chunk.size() < CHUNK && items.hasNext()) {
                chunk.add(items.next());
            }
            return chunk;
        }
    }

    /**
     * Chooses an ID and nodes. The site is at generation 1, because a missing replica at generation 0 would be created anew, empty. Fails
     * at once if the name is taken, so that no long work is done in vain.
     */
    public Uni<NewPlacement> site(NewRepository wanted) {
        return siteUnlessTaken(wanted, () -> creator.site(wanted));
    }

    /** As {@link #site}, on nodes that the caller has chosen. */
    public Uni<NewPlacement> siteOn(NewRepository wanted, List<String> nodes) {
        return siteUnlessTaken(wanted, () -> creator.siteOn(wanted, nodes));
    }

    private Uni<NewPlacement> siteUnlessTaken(NewRepository wanted, Supplier<Uni<? extends NewPlacement>> choose) {
        return catalog.find(Caller.ADMIN, wanted.name())
                .<NewPlacement>chain(taken -> wanted.name().taken().uni())
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(choose)
                .map(site -> new NewPlacement(
                        site.target().at(site.target().version().next()), site.nodes()));
    }

    /** Writes the repository into the catalog. The site's nodes must already have its objects synced to disk. */
    public Uni<Repository> register(Sql transaction, NewRepository wanted, NewPlacement site, Source source) {
        RepositoryId id = site.target().id();
        Uni<Void> history = Loops.repeatWhile(
                () -> workers.call(source::next).call(chunk -> store(transaction, id, chunk)),
                chunk -> !chunk.isEmpty());
        return creator.register(transaction, wanted, site)
                .call(() -> history)
                .call(() -> catalog.housekeepWithin(transaction, id, FIRST_HOUSEKEEPING));
    }

    private Uni<Void> store(Sql transaction, RepositoryId id, Chunk chunk) {
        List<Uni<?>> statements = new ArrayList<>();
        var values =
                chunk.refs().stream().collect(Collectors.toMap(RefsTable.Ref::name, ref -> Optional.of(ref.sha())));
        statements.add(refs.set(transaction, id, values));
        statements.add(pins.load(transaction, id, chunk.pins()));
        if (chunk.pins().stream().anyMatch(pin -> pin.state() == PinState.PENDING)) {
            statements.add(jobs.ensureQueued(transaction, PinsTable.job(id), Duration.ZERO));
        }
        return Loops.pipelined(statements);
    }
}
