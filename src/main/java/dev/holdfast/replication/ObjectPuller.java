package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.async.SingleFlight;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Predicate;

/** Fetches objects into this node's replica from another replica, of the same repository or of a fork. */
@Singleton
public class ObjectPuller implements Storage.TransferHandler<ObjectPuller.SendPack> {
    /** A source may count objects for long before its first byte. One that has frozen is cut off sooner, by its probes. */
    static final Duration PATIENCE = Duration.ofMinutes(30);

    private static final int WANTS_PER_PACK = 50_000;

    private final RateLimitedLog quiet = new RateLimitedLog(ObjectPuller.class);
    private final SingleFlight<Pull, Integer> flights = new SingleFlight<>();
    private final ClusterStorage storages;
    private final Membership membership;
    private final Quarantine quarantine;
    private final LocalReplicas localReplicas;

    ObjectPuller(ClusterStorage storages, Membership membership, Quarantine quarantine, LocalReplicas localReplicas) {
        this.storages = storages;
        this.membership = membership;
        this.quarantine = quarantine;
        this.localReplicas = localReplicas;
    }

    /** Asks a replica, at whatever version it is, for a pack of those {@code wants} that it has. */
    @Storage.WireName("SendPack")
    public record SendPack(ReplicaTarget target, List<Sha> wants, List<Sha> haves) implements Storage.Transfer {}

    private record Pull(RepositoryId into, RepositoryId from, String node, Set<Sha> wants) {}

    @Override
    public Class<SendPack> type() {
        return SendPack.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(SendPack transfer, Multi<Buffer> input) {
        return localReplicas
                .call(transfer.target(), OpenReplica::stamp)
                .map(there -> localReplicas.copy(
                        transfer.target(),
                        input,
                        (replica, in, out) -> replica.objects().send(transfer.wants(), transfer.haves(), out)));
    }

    /**
     * Gets what it can of {@code wants} from the other replicas, the newest first. The caller sees what it still lacks.
     *
     * <p>A replica that is behind fails unless it has everything, or the answers {@linkplain #proveAbsence prove} that the rest is
     * gone. It would otherwise become current without commits that are in their grace period, and call them absent.
     */
    Uni<Void> fromPeers(Placement placement, Collection<Sha> wants) {
        if (wants.isEmpty()) {
            return done();
        }
        ReplicaTarget target = placement.target();
        List<String> answered = new CopyOnWriteArrayList<>();
        Function<String, Uni<Void>> ask = peer -> quiet.survive(
                "Fetching from a replica", from(peer, target, target, wants).invoke(() -> answered.add(peer)));
        Uni<Void> asked = Loops.each(peers(placement, replica -> replica.state() != ReplicaState.CORRUPT), ask::apply);
        if (!isBehind(placement)) {
            return asked;
        }
        // A corrupt replica may still have the only reachable copy.
        return asked.call(() ->
                        Loops.each(peers(placement, replica -> replica.state() == ReplicaState.CORRUPT), ask::apply))
                .call(() -> proveAbsence(placement, membership.self(), answered)
                        ? done()
                        : requireHeld(target, wants));
    }

    /**
     * Whether an object is gone for good if neither this node nor the peers that answered have it.
     *
     * <p>A current replica has all that is retained. So has any majority, since a write stores its objects on one. A wiped or
     * corrupt replica keeps its vote, but may have lost its part of a write, so it does not count toward that majority. And once
     * every copy that is left has answered, there is nothing to wait for.
     */
    static boolean proveAbsence(Placement placement, String self, Collection<String> answered) {
        Predicate<Replica> looked = replica -> replica.node().equals(self) || answered.contains(replica.node());
        List<String> intact = placement.nodes(looked.and(replica -> replica.state() != ReplicaState.CORRUPT));
        return placement.nodes(placement::isCurrent).stream().anyMatch(answered::contains)
                || placement.isMajority(intact)
                || placement.replicas().stream().filter(Replica::seeded).allMatch(looked);
    }

    /** A corrupt replica takes in no objects, and is repaired instead. */
    private boolean isBehind(Placement placement) {
        return placement
                .on(membership.self())
                .filter(own -> own.state() != ReplicaState.CORRUPT
                        && own.generation() < placement.repository().generation())
                .isPresent();
    }

    private Uni<?> requireHeld(ReplicaTarget target, Collection<Sha> wants) {
        return localReplicas
                .call(target, replica -> replica.objects().lacking(wants))
                .invoke(lacking -> {
                    if (!lacking.isEmpty()) {
                        throw Cause.UNAVAILABLE.because(
                                "No reachable replica of repository " + target.id() + " has its newest objects.");
                    }
                });
    }

    /** As {@link #fromPeers}, but fails if something is still lacking that a healthy node might have had, and could not give. */
    public Uni<Void> fromEveryHealthyPeer(Placement placement, Collection<Sha> wants) {
        ReplicaTarget target = placement.target();
        List<Throwable> failures = new CopyOnWriteArrayList<>();
        return Loops.each(
                        peers(placement, replica -> membership.healthy(replica.node())),
                        peer -> from(peer, target, target, wants)
                                .onFailure()
                                .invoke(failure -> failures.add(failure))
                                .onFailure()
                                .recoverWithNull())
                .chain(() ->
                        localReplicas.call(target, replica -> replica.objects().lacking(wants)))
                .chain(lacking -> lacking.isEmpty() || failures.isEmpty()
                        ? done()
                        : Uni.createFrom().failure(failures.get(0)));
    }

    private List<String> peers(Placement placement, Predicate<Replica> which) {
        return placement.replicas().stream()
                .filter(replica -> replica.seeded() && !replica.node().equals(membership.self()))
                .filter(which)
                .sorted(Comparator.comparing((Replica replica) -> !membership.healthy(replica.node()))
                        .thenComparing(Replica::generation, Comparator.reverseOrder()))
                .map(Replica::node)
                .toList();
    }

    /** Gets those of {@code wants} that this replica lacks and the node's replica of {@code source} has. */
    public Uni<Void> from(String node, ReplicaTarget source, ReplicaTarget into, Collection<Sha> wants) {
        return localReplicas
                .call(into, replica -> replica.objects().lacking(wants))
                .chain(lacking -> Loops.each(
                        Loops.chunks(lacking, WANTS_PER_PACK),
                        some -> flights.join(
                                new Pull(into.id(), source.id(), node, Set.copyOf(some)),
                                () -> pull(node, source, into, some))));
    }

    private Uni<Integer> pull(String node, ReplicaTarget source, ReplicaTarget into, List<Sha> wants) {
        return localReplicas
                .call(into, replica -> replica.objects().haves())
                .chain(haves -> pull(node, source, into, wants, haves)
                        // A damaged source may be unable to walk what this replica has, and yet have all that it wants.
                        .onFailure(failure -> !haves.isEmpty() && failure instanceof CorruptSource)
                        .recoverWithUni(() -> pull(node, source, into, wants, List.of())));
    }

    private Uni<Integer> pull(String node, ReplicaTarget source, ReplicaTarget into, List<Sha> wants, List<Sha> haves) {
        Multi<Buffer> pack = storages.output(node, new SendPack(source, wants, haves))
                .onFailure()
                .transform(failure -> ofSource(node, failure));
        return localReplicas
                .transfer(into, replica -> {
                    try (InputStream in = new SubscribingInputStream(pack, PATIENCE)) {
                        int objects = quarantine.admit(replica, in, Quarantine.Origin.REPLICA);
                        // A source can fail after it has sent a whole pack.
                        in.transferTo(OutputStream.nullOutputStream());
                        return objects;
                    }
                })
                .onFailure(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .transform(failure -> ofSource(node, failure));
    }

    /** The source's trouble must not be taken for this replica's damage, nor count against this node. */
    private static Problem ofSource(String node, Throwable failure) {
        Problem problem = Problem.of(failure);
        String detail = "Objects could not be copied from the node " + node + ". " + problem.detail();
        return problem.code() == ErrorCode.CORRUPT ? new CorruptSource(detail) : Cause.UNAVAILABLE.because(detail);
    }

    private static final class CorruptSource extends Problem {
        CorruptSource(String detail) {
            super(ErrorCode.UNAVAILABLE, detail);
        }
    }
}
