package dev.holdfast.peer;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** Succeeds if this node's disk is there and has room. */
@Singleton
public class PingHandler implements Storage.CallHandler<PingHandler.Check, Storage.Done> {
    private final Disk disk;
    private final DiskWorkers workers;

    PingHandler(Disk disk, DiskWorkers workers) {
        this.disk = disk;
        this.workers = workers;
    }

    @Storage.WireName("Check")
    public record Check() implements Storage.Call<Storage.Done> {
        @Override
        public Class<Storage.Done> answerType() {
            return Storage.Done.class;
        }
    }

    @Override
    public Class<Check> type() {
        return Check.class;
    }

    @Override
    public Uni<Storage.Done> handle(Check call) {
        return workers.call(() -> {
            disk.requirePresent();
            disk.requireRoom();
            return new Storage.Done();
        });
    }
}
