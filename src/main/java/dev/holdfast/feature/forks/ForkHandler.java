package dev.holdfast.feature.forks;

import dev.holdfast.disk.fork.ForkBuilder;
import dev.holdfast.disk.share.NetworkTurns;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.LocalRelatives;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.create.Reservations;
import dev.holdfast.store.catalog.Catalog;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.function.Function;

/** A node's part in making a fork. It builds the fork's directory from its replica of the parent, before the catalog knows the fork. */
@Singleton
public class ForkHandler implements Storage.TransferHandler<ForkHandler.BuildFork> {
    private final Catalog catalog;
    private final LocalRelatives relatives;
    private final FreshReplicas freshReplicas;
    private final LocalReplicas localReplicas;
    private final Reservations reservations;
    private final ForkBuilder builder;
    private final PeerProtocol protocol;

    ForkHandler(
            Catalog catalog,
            LocalRelatives relatives,
            FreshReplicas freshReplicas,
            LocalReplicas localReplicas,
            Reservations reservations,
            ForkBuilder builder,
            PeerProtocol protocol) {
        this.catalog = catalog;
        this.relatives = relatives;
        this.freshReplicas = freshReplicas;
        this.localReplicas = localReplicas;
        this.reservations = reservations;
        this.builder = builder;
        this.protocol = protocol;
    }

    /** Asks a node to build a fork. The input is the fork's {@link RefLines}, and the output a {@link ForkBuilder.Built}. */
    @Storage.WireName("BuildFork")
    public record BuildFork(ReplicaTarget parent, ReplicaTarget fork, int refCount) implements Storage.Transfer {}

    /** Forks take turns, so that each finds the packs that those before it wrote. */
    @Override
    public Uni<Multi<Buffer>> open(BuildFork request, Multi<Buffer> input) {
        Function<Relatives, Uni<ForkBuilder.Built>> build =
                latest -> reservations.fill(request.fork(), () -> build(request, input, latest));
        return freshReplicas
                .call(request.parent(), parent -> parent.refs().visible())
                .chain(() -> catalog.get(request.parent().id()))
                .chain(relatives::ofNewFork)
                .map(found -> relatives
                        .inTurn(NetworkTurns.Activity.FORKING, request.fork(), found, build)
                        .map(protocol::encode)
                        .toMulti());
    }

    private Uni<ForkBuilder.Built> build(BuildFork request, Multi<Buffer> refLines, Relatives found) {
        return localReplicas.transfer(request.parent(), parent -> {
            Map<RefName, Sha> refs =
                    RefLines.read(refLines, request.refCount(), parent.objects().memory());
            return builder.build(parent, request.fork(), refs, found);
        });
    }
}
