package dev.holdfast.replication.create;

import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.create.RepositoryCreator.Site;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.pins.PinRecords.Holding;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Brings a repository into the catalog together with its history, as adoption and restore do. Refs and pins go in a chunk at
 * a time, but in the one transaction that writes the repository's row: nobody sees a part, and a crash leaves none.
 */
@Singleton
public class HistoryLoader {
    /** How many refs and pins make a chunk. */
    public static final int CHUNK = 5000;

    /** It gives the repository bitmaps, and starts the grace period of what is unreachable. */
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
    public record Chunk(List<RefsTable.Ref> refs, List<Holding> pins) {
        public boolean isEmpty() {
            return refs.isEmpty() && pins.isEmpty();
        }
    }

    /** Gives the next chunk, and an empty one at the end. It may block, but briefly: the transaction waits meanwhile. */
    @FunctionalInterface
    public interface Source {
        Chunk next() throws IOException;
    }

    /**
     * An unused ID at generation 1, since a missing replica of generation 0 is made anew as an empty one. It fails at once if
     * the name is taken, so that no long work is done in vain.
     */
    public Uni<Site> site(NewRepository wanted) {
        return catalog.find(Caller.ADMIN, wanted.name())
                .<Site>chain(taken -> wanted.name().taken().uni())
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(() -> creator.site(wanted))
                .map(site -> new Site(site.target().at(site.target().version().next()), site.nodes()));
    }

    /** The site's nodes must hold the objects, synced. */
    public Uni<Repository> register(Sql transaction, NewRepository wanted, Site site, Source source) {
        RepositoryId id = site.target().id();
        Uni<Void> history = Multi.createBy()
                .repeating()
                .uni(() -> workers.call(source::next).call(chunk -> store(transaction, id, chunk)))
                .until(Chunk::isEmpty)
                .onItem()
                .ignoreAsUni();
        return creator.register(transaction, wanted, site)
                .call(() -> history)
                .call(() -> catalog.housekeepWithin(transaction, id, FIRST_HOUSEKEEPING));
    }

    private Uni<Void> store(Sql transaction, RepositoryId id, Chunk chunk) {
        List<Uni<?>> statements = new ArrayList<>();
        statements.add(refs.set(
                transaction,
                id,
                chunk.refs().stream().collect(Collectors.toMap(RefsTable.Ref::name, ref -> Optional.of(ref.sha())))));
        statements.add(pins.load(transaction, id, chunk.pins()));
        if (chunk.pins().stream().anyMatch(pin -> pin.state() == PinState.PENDING)) {
            statements.add(jobs.cover(transaction, PinsTable.job(id), Duration.ZERO));
        }
        return Loops.pipelined(statements);
    }
}
