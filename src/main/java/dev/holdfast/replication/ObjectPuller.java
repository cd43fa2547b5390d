package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.receive.Quota;
import dev.holdfast.disk.replica.Haves;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.OutgoingPack;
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
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fetches objects into this node's replica from another replica, of the same repository or of a fork. */
@Singleton
public class ObjectPuller implements Storage.TransferHandler<ObjectPuller.SendPack> {
    /** How long a source may be silent, as it is while it counts objects. Health probes cut off a frozen node much sooner. */
    public static final Duration PATIENCE = Duration.ofMinutes(30);

    private static final int WANTS_PER_PACK = 50_000;

    private final RateLimitedLog log = new RateLimitedLog(ObjectPuller.class);
    private final SingleFlight<Pull, Boolean> pulls = new SingleFlight<>();
    private final ClusterStorage storages;
    private final Membership membership;
    private final Quarantine quarantine;
    private final LocalReplicas localReplicas;
    private final CommonAncestors commonAncestors;

    ObjectPuller(
            ClusterStorage storages,
            Membership membership,
            Quarantine quarantine,
            LocalReplicas localReplicas,
            CommonAncestors commonAncestors) {
        this.storages = storages;
        this.membership = membership;
        this.quarantine = quarantine;
        this.localReplicas = localReplicas;
        this.commonAncestors = commonAncestors;
    }

    /**
     * Asks a replica for an {@link OutgoingPack} of those {@code wants} that it has. The replica does not converge first. If the pack has
     * several parts, four bytes precede it, with the number of objects in each.
     *
     * @param maxPackObjects the most objects that the receiver can check at once. Null if the receiver reads every pack as a whole, and so
     *     must be sent nothing but the pack.
     */
    @Storage.WireName("SendPack")
    public record SendPack(
            ReplicaTarget target,
            List<Sha> wants,
            List<Sha> haves,
            @Nullable Integer maxPackObjects) implements Storage.Transfer {}

    private record Pull(RepositoryId into, RepositoryId from, String node, Set<Sha> wants, Quota quota) {}

    @Override
    public Uni<Multi<Buffer>> open(SendPack transfer, Multi<Buffer> input) {
        return localReplicas.openForPeer(transfer.target(), input, (replica, in, out) -> send(transfer, replica, out));
    }

    private static void send(SendPack transfer, OpenReplica replica, OutputStream out) throws IOException {
        Integer maxPackObjects = transfer.maxPackObjects();
        OutgoingPack pack = new OutgoingPack(
                replica.objects(),
                transfer.wants().stream().map(Sha::objectId).toList(),
                transfer.haves(),
                Objects.requireNonNullElse(maxPackObjects, Integer.MAX_VALUE));
        if (maxPackObjects != null && pack.partObjects().isPresent()) {
            new DataOutputStream(out).writeInt(pack.partObjects().getAsInt());
        }
        pack.write(out);
    }

    private boolean receive(Multi<Buffer> pack, OpenReplica replica, Quota quota) throws IOException {
        try (PushbackInputStream in =
                new PushbackInputStream(new SubscribingInputStream(pack, PATIENCE), Integer.BYTES)) {
            quarantine.admitCopy(replica, in, PackOrigin.REPLICA, readPartObjects(in), quota);
            // A source can fail after it has sent a whole pack.
            in.transferTo(OutputStream.nullOutputStream());
            return true;
        }
    }

    /** Leaves the stream at the first byte of the pack. Whatever is not a size that was asked for is left for the pack's parser. */
    private static OptionalInt readPartObjects(PushbackInputStream in) throws IOException {
        byte[] start = in.readNBytes(Integer.BYTES);
        int objects = start.length == Integer.BYTES ? ByteBuffer.wrap(start).getInt() : 0;
        if (objects > 0 && objects <= OutgoingPack.largestPart()) {
            return OptionalInt.of(objects);
        }
        in.unread(start);
        return OptionalInt.empty();
    }

    /**
     * Fetches as many of {@code wants} as the other replicas can supply. The caller must check what is still lacking.
     *
     * <p>If this replica is catching up, the call fails unless it got everything or {@linkplain #provesAbsence the rest is gone for good}.
     * Otherwise the replica would become current without commits that are in their grace period, and would report them as absent.
     */
    Uni<Void> fromPeers(Placement placement, Collection<Sha> wants) {
        if (wants.isEmpty()) {
            return done();
        }
        ReplicaTarget target = placement.target();
        List<String> answered = new CopyOnWriteArrayList<>();
        List<String> damaged = new CopyOnWriteArrayList<>();
        Function<String, Uni<?>> ask = peer -> log.survive(
                "Fetching from a replica",
                from(peer, target, target, wants)
                        .invoke(() -> answered.add(peer))
                        .onFailure(CorruptSource.class)
                        .invoke(() -> damaged.add(peer)));
        Predicate<Replica> corrupt = replica -> replica.state() == ReplicaState.CORRUPT;
        Uni<Void> asked = Loops.each(peers(placement, corrupt.negate()), ask);
        if (!isCatchingUp(placement)) {
            return asked;
        }
        // A corrupt replica may still have the only reachable copy.
        return asked.call(() -> Loops.each(peers(placement, corrupt), ask))
                .call(() -> when(!provesAbsence(placement, answered, damaged), () -> requireAll(target, wants)));
    }

    /**
     * Whether an object is gone for good if neither this node nor the peers that answered have it. There are three proofs.
     *
     * <p>A current replica has everything that is retained. So has any majority, since a write stores its objects on a majority. (A wiped
     * or corrupt replica keeps its vote but may have lost objects, so it does not count here.) And once every remaining copy has answered,
     * if only to say that it is too {@code damaged} to give everything, there is nothing to wait for.
     */
    private boolean provesAbsence(Placement placement, Collection<String> answered, Collection<String> damaged) {
        Predicate<Replica> searched =
                replica -> replica.node().equals(membership.self()) || answered.contains(replica.node());
        List<String> intact = placement.nodes(searched.and(replica -> replica.state() != ReplicaState.CORRUPT));
        return placement.nodes(placement::isCurrent).stream().anyMatch(answered::contains)
                || placement.isMajority(intact)
                || placement.replicas().stream()
                        .filter(Replica::seeded)
                        .allMatch(searched.or(replica -> damaged.contains(replica.node())));
    }

    /**
     * Whether this replica is about to claim generations that it has missed. That is narrower on purpose than "not current": a damaged
     * replica at the latest generation has missed no write, and a corrupt replica takes in no objects, and is repaired instead.
     */
    private boolean isCatchingUp(Placement placement) {
        long latest = placement.repository().generation();
        Predicate<Replica> behind = replica -> replica.state() != ReplicaState.CORRUPT && replica.generation() < latest;
        return placement.nodes(behind).contains(membership.self());
    }

    private Uni<Void> requireAll(ReplicaTarget target, Collection<Sha> wants) {
        return lacking(target, wants)
                .chain(lacking -> failIf(!lacking.isEmpty(), () -> ReplicaFailures.objectsUnreachable(target.id())));
    }

    private Uni<List<Sha>> lacking(ReplicaTarget target, Collection<Sha> wants) {
        return localReplicas.call(target, replica -> replica.objects().unindexed(wants));
    }

    /** Fetches {@code wants} from the healthy peers. Fails if an object is still lacking and a peer that might have it has failed. */
    public Uni<Void> fromEveryHealthyPeer(Placement placement, Collection<Sha> wants) {
        ReplicaTarget target = placement.target();
        List<Throwable> failures = new CopyOnWriteArrayList<>();
        Function<String, Uni<?>> ask = peer ->
                ignoringFailure(from(peer, target, target, wants).onFailure().invoke(failure -> failures.add(failure)));
        return Loops.each(peers(placement, replica -> membership.healthy(replica.node())), ask)
                .chain(() -> lacking(target, wants))
                .chain(lacking -> failIf(!lacking.isEmpty() && !failures.isEmpty(), () -> failures.get(0)));
    }

    /** The other nodes that have a copy: healthy nodes first, and among those the newest generation first. */
    private List<String> peers(Placement placement, Predicate<Replica> which) {
        return placement.replicas().stream()
                .filter(replica -> replica.seeded() && !replica.node().equals(membership.self()))
                .filter(which)
                .sorted(Comparator.comparing((Replica replica) -> !membership.healthy(replica.node()))
                        .thenComparing(Replica::generation, Comparator.reverseOrder()))
                .map(Replica::node)
                .toList();
    }

    /** Fetches those {@code wants} that the replica {@code into} lacks and that the node's replica of {@code source} has. */
    public Uni<Void> from(String node, ReplicaTarget source, ReplicaTarget into, Collection<Sha> wants) {
        return from(node, source, into, wants, Quota.NONE);
    }

    Uni<Void> from(String node, ReplicaTarget source, ReplicaTarget into, Collection<Sha> wants, Quota quota) {
        Function<List<Sha>, Uni<?>> pullOnce = chunk -> pulls.join(
                new Pull(into.id(), source.id(), node, Set.copyOf(chunk), quota),
                () -> pull(node, source, into, chunk, quota));
        return lacking(into, wants).chain(lacking -> Loops.each(Loops.chunks(lacking, WANTS_PER_PACK), pullOnce));
    }

    private Uni<Boolean> pull(String node, ReplicaTarget source, ReplicaTarget into, List<Sha> wants, Quota quota) {
        Uni<List<Sha>> common =
                source.id().equals(into.id()) ? just(List.of()) : commonAncestors.find(node, source, into, wants);
        return common.chain(ancestors -> localReplicas.call(
                        into,
                        replica -> Stream.concat(ancestors.stream(), Haves.forPeer(replica).stream())
                                .toList()))
                .chain(haves -> pull(node, source, into, wants, haves, quota)
                        // A damaged source may be unable to walk the haves, and yet hold all the wants.
                        .onFailure(failure -> !haves.isEmpty() && failure instanceof CorruptSource)
                        .recoverWithUni(() -> pull(node, source, into, wants, List.of(), quota)));
    }

    private Uni<Boolean> pull(
            String node, ReplicaTarget source, ReplicaTarget into, List<Sha> wants, List<Sha> haves, Quota quota) {
        Multi<Buffer> pack = storages.output(node, new SendPack(source, wants, haves, PackLimits.objectsWithinBudget()))
                .onFailure()
                .transform(failure -> blameSource(node, failure));
        return localReplicas
                .transfer(into, replica -> receive(pack, replica, quota))
                .onFailure(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .transform(failure -> blameSource(node, failure));
    }

    /** Rewraps a failure of the source, so that it is neither taken for damage to this replica nor counted against this node. */
    private static Problem blameSource(String node, Throwable failure) {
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
