package dev.holdfast.write.prepare;

import dev.holdfast.model.Advance;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.DeferredRefs;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A replica's part in Prepare. It catches up, and says which of the objects it has safely on disk with their whole history. */
@Singleton
public class PrepareHandler implements Storage.CallHandler<PrepareHandler.Prepare, PrepareHandler.HeldObjects> {
    private final FreshReplicas freshReplicas;
    private final DeferredRefs deferredRefs;

    PrepareHandler(FreshReplicas freshReplicas, DeferredRefs deferredRefs) {
        this.deferredRefs = deferredRefs;
        this.freshReplicas = freshReplicas;
    }

    /**
     * Asks a replica for its {@link HeldObjects}.
     *
     * @param needsRoom whether refs will be written for the objects. A full disk still allows lookups, and the deletion of refs
     * @param unapplied the changes that led to the target's version, if no Apply was sent for them
     */
    @Storage.WireName("Prepare")
    public record Prepare(
            ReplicaTarget target,
            List<Sha> wants,
            boolean needsRoom,
            @Nullable Advance unapplied) implements Storage.Call<HeldObjects> {
        @Override
        public Duration deadline(Duration ordinary) {
            return ordinary.plusMillis(wants.size() / 5);
        }
    }

    public record HeldObjects(Map<Sha, ObjectType> objects) {}

    @Override
    public Uni<HeldObjects> handle(Prepare call) {
        if (call.unapplied() != null) {
            deferredRefs.add(call.unapplied(), call.target());
        }
        return freshReplicas.callOnObjects(call.target(), replica -> {
            Map<Sha, ObjectType> found = replica.objects().findForWrite(call.wants());
            if (call.needsRoom() && !found.isEmpty()) {
                replica.refs().requireRoomFor(found.size());
            }
            return new HeldObjects(found);
        });
    }
}
