package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.salvage.ReplicaInspection;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Unis;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinQueries.OwnedPin;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jboss.logging.Logger;

/**
 * The handler that makes this node's copy of a repository the truth. A dry run only tells what would change.
 *
 * <ol>
 *   <li>The copy catches up as far as it can, so that nothing is given up which a reachable replica still has.
 *   <li>The copy is read in full, to prove that it is whole, and is compared with the catalog. That gives the {@link
 *       AcceptDatalossPlan}.
 *   <li>{@link AcceptDatalossCommit} stores the plan.
 * </ol>
 */
@Singleton
public class AcceptDatalossHandler implements Storage.TransferHandler<AcceptDatalossHandler.Accept> {
    private static final Logger LOG = Logger.getLogger(AcceptDatalossHandler.class);
    private static final int MAX_LISTED = 10_000;

    private final Database database;
    private final Catalog catalog;
    private final PinQueries pins;
    private final Converger converger;
    private final LocalReplicas localReplicas;
    private final AcceptDatalossCopies copies;
    private final AcceptDatalossPlan.Planner planner;
    private final AcceptDatalossCommit commit;
    private final PeerProtocol protocol;
    private final String self;

    AcceptDatalossHandler(
            Database database,
            Catalog catalog,
            PinQueries pins,
            Converger converger,
            LocalReplicas localReplicas,
            AcceptDatalossCopies copies,
            AcceptDatalossPlan.Planner planner,
            AcceptDatalossCommit commit,
            PeerProtocol protocol,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.converger = converger;
        this.localReplicas = localReplicas;
        this.copies = copies;
        this.planner = planner;
        this.commit = commit;
        this.protocol = protocol;
        this.self = membership.self();
    }

    /** The transfer's output is an {@link Acceptance}. */
    @Storage.WireName("Accept")
    public record Accept(RepositoryId id, boolean dryRun, String actor) implements Storage.Transfer {}

    /** What accepting a copy changes. */
    @Schema(description = "Each list holds at most 10,000 entries. The counts are complete.")
    public record Acceptance(
            boolean dryRun,

            @Schema(description = "The repository's generation afterwards.")
            long generation,

            @Schema(description = "The generation on each reachable node that has a copy.")
            Map<String, Long> copies,

            @Schema(description = "From the catalog's value to the copy's. Null is no such ref.")
            List<RefChange> refs,

            int refCount,

            @Schema(description = "Pins whose commits the copy lacks.")
            List<OwnedPin> lostPins,

            int lostPinCount,

            @Schema(description = "Commits that only the copy knew to be kept.")
            List<Sha> foundPins,

            int foundPinCount) {}

    @Override
    public Uni<Multi<Buffer>> open(Accept accept, Multi<Buffer> input) {
        Uni<Acceptance> accepted = catalog.get(accept.id())
                .call(repository -> tryToConverge(repository.target()))
                .chain(() -> catalog.get(accept.id()))
                .chain(repository -> plan(repository)
                        .chain(plan -> copies.generations(repository)
                                .chain(generations -> carryOut(accept, repository, plan, generations))));
        return just(accepted.map(protocol::encode).toMulti());
    }

    private Uni<AcceptDatalossPlan> plan(Repository repository) {
        return localReplicas
                .transfer(repository.target(), replica -> {
                    requireAllRefs(replica);
                    ReplicaInspection.run(replica);
                    AcceptDatalossPlan plan = planner.compare(replica);
                    // A rebuild may have cleared the refs meanwhile.
                    requireAllRefs(replica);
                    return plan;
                })
                .onFailure(Damage.class)
                .transform(damage -> noWholeCopy(damage.detail()));
    }

    private void requireAllRefs(OpenReplica replica) {
        if (replica.stamp().partial() || replica.refs().damaged()) {
            throw noWholeCopy("It was still being copied or repaired, and has not all its refs.");
        }
    }

    private Uni<Acceptance> carryOut(
            Accept accept, Repository repository, AcceptDatalossPlan plan, Map<String, Long> generations) {
        return pins.describe(database, repository.id(), listed(plan.lostPins())).chain(lost -> {
            Uni<Version> version = accept.dryRun()
                    ? just(repository.version())
                    : Unis.uncancellable(commitPlan(accept, repository, plan, generations));
            return version.map(after -> new Acceptance(
                    accept.dryRun(),
                    after.generation(),
                    generations,
                    listed(plan.refs()),
                    plan.refs().size(),
                    lost,
                    plan.lostPins().size(),
                    listed(plan.foundPins()),
                    plan.foundPins().size()));
        });
    }

    private Uni<Version> commitPlan(
            Accept accept, Repository repository, AcceptDatalossPlan plan, Map<String, Long> generations) {
        return commit.run(repository, plan, generations, accept.actor())
                .invoke(next -> LOG.warnf(
                        "The copy of repository %s on the node %s is now the truth, as generation %s. That changed %s refs and lost %s pins",
                        repository.id(),
                        self,
                        next.generation(),
                        plan.refs().size(),
                        plan.lostPins().size()))
                .call(next -> tryToConverge(repository.target().at(next)));
    }

    /**
     * Converges if it can. Before the commit, a failure is expected, since it is why the operator accepts a loss. After the commit,
     * the replica's job tries again.
     */
    private Uni<Void> tryToConverge(ReplicaTarget target) {
        return converger.reach(target).onFailure(Problem::blamesStorage).recoverWithNull();
    }

    private Problem noWholeCopy(String why) {
        return ErrorCode.INVALID_STATE.because("The node " + self + " has no whole copy to accept. " + why);
    }

    private static <T> List<T> listed(List<T> items) {
        return items.subList(0, Math.min(items.size(), MAX_LISTED));
    }
}
