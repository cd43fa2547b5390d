package dev.holdfast.replicas;

import dev.holdfast.access.Caller;
import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.NewRepository;
import dev.holdfast.catalog.Repository;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.pins.PinRecords;
import dev.holdfast.pins.PinRecords.Holding;
import dev.holdfast.pins.PinState;
import dev.holdfast.pins.Pins;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.reflog.Refs;
import dev.holdfast.replicas.Founding.Site;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Workers;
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
public class Loading {
    /** How many refs and pins make a chunk. */
    public static final int CHUNK = 5000;

    /** It gives the repository bitmaps, and starts the grace period of what is unreachable. */
    private static final Duration FIRST_HOUSEKEEPING = Duration.ofMinutes(10);

    private final Catalog catalog;
    private final Founding founding;
    private final Refs refs;
    private final PinRecords pins;
    private final Jobs jobs;
    private final Workers workers;

    Loading(Catalog catalog, Founding founding, Refs refs, PinRecords pins, Jobs jobs, Workers workers) {
        this.catalog = catalog;
        this.founding = founding;
        this.refs = refs;
        this.pins = pins;
        this.jobs = jobs;
        this.workers = workers;
    }

    /** Some of a repository's refs and pins. */
    public record Chunk(List<Refs.Ref> refs, List<Holding> pins) {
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
                .recoverWithUni(() -> founding.site(wanted))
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
        return founding.register(transaction, wanted, site)
                .call(() -> history)
                .call(() -> catalog.housekeepWithin(transaction, id, FIRST_HOUSEKEEPING));
    }

    private Uni<Void> store(Sql transaction, RepositoryId id, Chunk chunk) {
        List<Uni<?>> statements = new ArrayList<>();
        statements.add(refs.set(
                transaction,
                id,
                chunk.refs().stream().collect(Collectors.toMap(Refs.Ref::name, ref -> Optional.of(ref.sha())))));
        statements.add(pins.load(transaction, id, chunk.pins()));
        if (chunk.pins().stream().anyMatch(pin -> pin.state() == PinState.PENDING)) {
            statements.add(jobs.cover(transaction, Pins.job(id), Duration.ZERO));
        }
        return Loops.pipelined(statements);
    }
}
