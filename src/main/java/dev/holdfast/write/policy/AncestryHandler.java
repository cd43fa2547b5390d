package dev.holdfast.write.policy;

import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.MergeBases;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.limits.TimeLimit;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.LocalReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectReader;

/** A replica's part in classifying changes. It tells fast-forwards by the parents of commits alone, whatever their dates say. */
@Singleton
class AncestryHandler implements Storage.TransferHandler<AncestryHandler.CheckAncestry> {
    /** Most fast-forwards end within this many first parents. They need no merge base, which is slow without a commit graph. */
    private static final int NEARBY = 100;

    private final FreshReplicas freshReplicas;
    private final LocalReplicas localReplicas;
    private final PeerProtocol protocol;
    private final Duration timeout;

    AncestryHandler(
            FreshReplicas freshReplicas, LocalReplicas localReplicas, PeerProtocol protocol, Settings settings) {
        this.freshReplicas = freshReplicas;
        this.localReplicas = localReplicas;
        this.protocol = protocol;
        this.timeout = settings.storage().readTimeout();
    }

    record Move(Sha from, Sha to) {}

    /** The output is an {@link Ancestry}. */
    @Storage.WireName("CheckAncestry")
    record CheckAncestry(ReplicaTarget target, List<Move> moves) implements Storage.Transfer {}

    /**
     * A move that is in neither list is no fast-forward.
     *
     * @param unknown the moves to an object that this replica lacks
     */
    record Ancestry(List<Move> fastForwards, List<Move> unknown) {}

    /** The write has been admitted already, so this work does not count against the repository's share of clients' transfers. */
    @Override
    public Uni<Multi<Buffer>> open(CheckAncestry check, Multi<Buffer> input) {
        return freshReplicas
                .call(check.target(), OpenReplica::stamp)
                .map(ready -> localReplicas
                        .transfer(check.target(), replica -> protocol.encode(check(replica.objects(), check.moves())))
                        .toMulti());
    }

    /** The store is closed, so an old commit that is absent is no ancestor of a new one that is here. */
    private Ancestry check(ObjectStore objects, List<Move> moves) throws IOException {
        TimeLimit limit = new TimeLimit(
                timeout,
                "Telling fast-forwards from forced updates took over %d ms. No ref was changed. Try again with fewer refs.");
        Map<Sha, ObjectType> types = objects.find(moves.stream()
                .flatMap(move -> Stream.of(move.from(), move.to()))
                .toList());
        List<Move> fastForwards = new ArrayList<>();
        List<Move> unknown = new ArrayList<>();
        try (ObjectReader reader = objects.reader()) {
            History history = objects.history().open(reader, objects.memory(), limit::check);
            for (Move move : moves) {
                if (!types.containsKey(move.to())) {
                    unknown.add(move);
                } else if (types.get(move.from()) == ObjectType.COMMIT
                        && types.get(move.to()) == ObjectType.COMMIT
                        && isFastForward(history, move)) {
                    fastForwards.add(move);
                }
            }
        }
        return new Ancestry(fastForwards, unknown);
    }

    private static boolean isFastForward(History history, Move move) throws IOException {
        int from = history.commit(move.from().objectId());
        int to = history.commit(move.to().objectId());
        int commit = to;
        for (int step = 0; step < NEARBY && commit != from && history.parents(commit).length > 0; step++) {
            commit = history.parents(commit)[0];
        }
        return commit == from || MergeBases.of(history, from, to).contains(from);
    }
}
