package dev.holdfast.peer;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** The handler of the call by which a guard checks a disk. It succeeds if this node's disk is there and has room. */
@Singleton
class PingHandler implements Storage.CallHandler<PingHandler.Ping, Storage.Done> {
    private final Disk disk;
    private final DiskWorkers workers;

    PingHandler(Disk disk, DiskWorkers workers) {
        this.disk = disk;
        this.workers = workers;
    }

    @Storage.WireName("Check")
    record Ping() implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(Ping call) {
        return workers.call(() -> {
            disk.requirePresent();
            disk.requireRoom();
            return new Storage.Done();
        });
    }
}
