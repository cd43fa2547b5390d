package dev.holdfast.replication;

import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Predicate;

/** Sends a read to the best replica of a repository, and on to the next if a replica fails before it has begun to answer. */
@Singleton
public class ReadRouter {
    private final ClusterStorage storages;
    private final Membership membership;
    private final DiskWorkers workers;
    private final PeerProtocol protocol;

    ReadRouter(ClusterStorage storages, Membership membership, DiskWorkers workers, PeerProtocol protocol) {
        this.protocol = protocol;
        this.storages = storages;
        this.membership = membership;
        this.workers = workers;
    }

    /** The output of an open transfer, and the node that serves it. */
    public record Opened(String node, Multi<Buffer> output) {}

    public <T> Uni<T> call(Placement placement, Storage.Call<T> call) {
        return route(placement, node -> storages.of(node).call(call));
    }

    public Uni<Opened> open(Placement placement, Storage.Transfer transfer, Multi<Buffer> input) {
        return route(
                placement, node -> storages.of(node).open(transfer, input).map(output -> new Opened(node, output)));
    }

    /** The output of a transfer that has no input. */
    public Uni<Multi<Buffer>> output(Placement placement, Storage.Transfer transfer) {
        return open(placement, transfer, Multi.createFrom().empty()).map(Opened::output);
    }

    /** The one value that a transfer gives as its output. Nothing has been passed on before its end, so any failure can be tried elsewhere. */
    public <T> Uni<T> result(Placement placement, Storage.Transfer transfer, Class<T> type) {
        return route(
                placement,
                node -> storages.of(node)
                        .open(transfer, Multi.createFrom().empty())
                        .chain(output -> protocol.result(output, type)));
    }

    private <T> Uni<T> route(Placement placement, Function<String, Uni<T>> read) {
        Predicate<String> preferred = workers.busy() ? node -> false : membership.self()::equals;
        List<String> nodes = order(placement, membership::healthy, preferred, ThreadLocalRandom.current());
        return tryInTurn(placement.id(), nodes, read);
    }

    /** Reads from one node after the other. A failure that is the request's own fault is passed on at once. */
    public static <T> Uni<T> tryInTurn(RepositoryId id, List<String> nodes, Function<String, Uni<T>> read) {
        return tryNext(id, nodes.iterator(), new ArrayList<>(), read);
    }

    private static <T> Uni<T> tryNext(
            RepositoryId id, Iterator<String> nodes, List<Problem> failures, Function<String, Uni<T>> read) {
        if (!nodes.hasNext()) {
            return ReplicaFailures.mostTelling(id, failures).uni();
        }
        return read.apply(nodes.next()).onFailure(Problem::blamesStorage).recoverWithUni(failure -> {
            failures.add(Problem.of(failure));
            return tryNext(id, nodes, failures, read);
        });
    }

    /**
     * The nodes to try, best first. Healthy nodes come first. Next, current replicas come before those that must catch up. Next, replicas
     * that stay come before those that are being given up, whose transfers should come to an end. Last, a preferred node (this node, unless
     * it is busy) comes before the others, which are in random order.
     *
     * <p>A replica that is ahead never serves. A corrupt replica, or one without a first copy, is tried only if none is current.
     */
    static List<String> order(
            Placement placement, Predicate<String> healthy, Predicate<String> preferred, Random random) {
        boolean anyCurrent = placement.replicas().stream().anyMatch(placement::isCurrent);
        List<Replica> replicas = new ArrayList<>(placement.replicas());
        replicas.removeIf(replica -> replica.state() == ReplicaState.AHEAD
                || (anyCurrent && (replica.state() == ReplicaState.CORRUPT || !replica.seeded())));
        Collections.shuffle(replicas, random);
        replicas.sort(Comparator.comparing((Replica replica) -> !healthy.test(replica.node()))
                .thenComparing(replica -> !placement.isCurrent(replica))
                .thenComparing(replica -> !replica.assigned())
                .thenComparing(replica -> !preferred.test(replica.node())));
        return replicas.stream().map(Replica::node).toList();
    }
}
