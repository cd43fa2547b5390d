package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.http.ReadProgress;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * The progress of clients that read this node's transfers through another node. The buffers between the two nodes can make a slow
 * client look stalled, so the relaying node reports that its client still reads.
 */
@Singleton
class RelayedReaders implements Storage.CallHandler<RelayedReaders.ReaderHeartbeat, Storage.Done> {
    private final Map<String, ReadProgress> readers = new ConcurrentHashMap<>();

    /** Names the transfer by its {@link PeerProtocol#TRANSFER_ID}. */
    @Storage.WireName("StillReading")
    record ReaderHeartbeat(String transfer) implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(ReaderHeartbeat call) {
        ReadProgress progress = readers.get(call.transfer());
        if (progress != null) {
            progress.moved();
        }
        return just(new Storage.Done());
    }

    /** Accepts reports about the transfer for as long as {@code sending} lasts. */
    Uni<Void> track(String transfer, Function<ReadProgress, Uni<Void>> sending) {
        ReadProgress progress = new ReadProgress();
        readers.put(transfer, progress);
        return sending.apply(progress).eventually(() -> {
            readers.remove(transfer, progress);
        });
    }
}
