package dev.holdfast.replication;

import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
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
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/** Sends a read to a replica that can answer it, and to the next if that one fails before it has begun. */
@Singleton
public class ReadRouter {
    private final ClusterStorage storages;
    private final Membership membership;
    private final DiskWorkers workers;

    ReadRouter(ClusterStorage storages, Membership membership, DiskWorkers workers) {
        this.storages = storages;
        this.membership = membership;
        this.workers = workers;
    }

    /** A transfer that has been opened, and where. */
    public record Opened(String node, Multi<Buffer> output) {}

    public <T> Uni<T> call(Placement placement, Storage.Call<T> call) {
        return first(placement, node -> storages.of(node).call(call));
    }

    public Uni<Opened> open(Placement placement, Storage.Transfer transfer, Multi<Buffer> input) {
        return first(
                placement, node -> storages.of(node).open(transfer, input).map(output -> new Opened(node, output)));
    }

    /** The output of a transfer that has no input. */
    public Uni<Multi<Buffer>> output(Placement placement, Storage.Transfer transfer) {
        return open(placement, transfer, Multi.createFrom().empty()).map(Opened::output);
    }

    private <T> Uni<T> first(Placement placement, Function<String, Uni<T>> attempt) {
        return next(placement.id(), candidates(placement).iterator(), new ArrayList<>(), attempt);
    }

    private <T> Uni<T> next(
            RepositoryId id, Iterator<String> nodes, List<Problem> failures, Function<String, Uni<T>> attempt) {
        if (!nodes.hasNext()) {
            return ReplicaFailures.mostTelling(id, failures).uni();
        }
        return attempt.apply(nodes.next()).onFailure(Problem::blamesStorage).recoverWithUni(failure -> {
            failures.add(Problem.of(failure));
            return next(id, nodes, failures, attempt);
        });
    }

    /**
     * Current replicas on healthy nodes come first: this node's own unless it is busy, and the others at random. Any other
     * may still answer, once it has caught up. A corrupt one serves only when no current one is left. One that is being given
     * up comes after its equals, so that its transfers come to an end.
     */
    private List<String> candidates(Placement placement) {
        boolean anyCurrent = placement.replicas().stream().anyMatch(placement::isCurrent);
        boolean preferOwn = !workers.busy();
        List<Replica> replicas = new ArrayList<>(placement.replicas());
        replicas.removeIf(replica -> replica.state() == ReplicaState.AHEAD
                || (anyCurrent && (replica.state() == ReplicaState.CORRUPT || !replica.seeded())));
        Collections.shuffle(replicas, ThreadLocalRandom.current());
        replicas.sort(Comparator.comparing((Replica replica) -> !membership.healthy(replica.node()))
                .thenComparing(replica -> !placement.isCurrent(replica))
                .thenComparing(replica -> !replica.assigned())
                .thenComparing(replica -> preferOwn && !replica.node().equals(membership.self())));
        return replicas.stream().map(Replica::node).toList();
    }
}
