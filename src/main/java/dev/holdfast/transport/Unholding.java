package dev.holdfast.transport;

import dev.holdfast.replicas.Disks;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.UUID;

/** Ends a push's hold on its objects, once its refs have changed or have been refused. */
@Singleton
public class Unholding implements Storage.CallHandler<Unholding.Unhold, Storage.Done> {
    private final Disks disks;

    Unholding(Disks disks) {
        this.disks = disks;
    }

    @Storage.WireName("Unhold")
    public record Unhold(Target target, UUID push) implements Storage.Call<Storage.Done> {
        @Override
        public Class<Storage.Done> answerType() {
            return Storage.Done.class;
        }
    }

    @Override
    public Class<Unhold> type() {
        return Unhold.class;
    }

    @Override
    public Uni<Storage.Done> handle(Unhold call) {
        return disks.call(call.target(), replica -> {
            replica.holds().release(call.push());
            return new Storage.Done();
        });
    }
}
