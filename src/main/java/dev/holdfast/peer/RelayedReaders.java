package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.async.ReadProgress;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * The progress of clients that read this node's transfers through another node. The buffers between the two nodes hide it, so
 * the relaying node reports it.
 */
@Singleton
public class RelayedReaders implements Storage.CallHandler<RelayedReaders.StillReading, Storage.Done> {
    private final Map<String, ReadProgress> readers = new ConcurrentHashMap<>();

    /** Names the transfer by its {@link PeerProtocol#TRANSFER_ID}. */
    @Storage.WireName("StillReading")
    public record StillReading(String transfer) implements Storage.Call<Storage.Done> {
        @Override
        public Class<Storage.Done> answerType() {
            return Storage.Done.class;
        }
    }

    @Override
    public Class<StillReading> type() {
        return StillReading.class;
    }

    @Override
    public Uni<Storage.Done> handle(StillReading call) {
        ReadProgress progress = readers.get(call.transfer());
        if (progress != null) {
            progress.moved();
        }
        return just(new Storage.Done());
    }

    /** Takes reports on the transfer for as long as {@code sending} lasts. */
    public Uni<Void> follow(String transfer, Function<ReadProgress, Uni<Void>> sending) {
        ReadProgress progress = new ReadProgress();
        readers.put(transfer, progress);
        return sending.apply(progress).eventually(() -> {
            readers.remove(transfer, progress);
        });
    }
}
