package dev.holdfast.replicas;

import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** Has a replica converge on a version, and answers when it has. */
@Singleton
public class Readying implements Storage.CallHandler<Readying.Ready, Storage.Done> {
    private final Serving serving;

    Readying(Serving serving) {
        this.serving = serving;
    }

    @Storage.WireName("Ready")
    public record Ready(Target target) implements Storage.Call<Storage.Done> {
        @Override
        public Class<Storage.Done> answerType() {
            return Storage.Done.class;
        }
    }

    @Override
    public Class<Ready> type() {
        return Ready.class;
    }

    @Override
    public Uni<Storage.Done> handle(Ready call) {
        return serving.call(call.target(), replica -> new Storage.Done());
    }
}
