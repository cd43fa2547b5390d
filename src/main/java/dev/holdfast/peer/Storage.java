package dev.holdfast.peer;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;

/**
 * One node's disk. Features add what can be asked of it, as a record and a handler that CDI finds; the record travels as
 * JSON, under its {@link WireName}, when the node is another. Every failure is a {@link Problem}.
 */
public interface Storage {
    <T> Uni<T> call(Call<T> call);

    /**
     * Succeeds when the node has agreed to the transfer. Until then {@code input} is untouched, so another node can be
     * tried. The transfer runs, with back-pressure both ways, when its output is subscribed to. One with another node is
     * closed if that has not happened within ten seconds.
     */
    Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input);

    /**
     * What a call or a transfer is called between nodes. Nodes of two versions run side by side during an upgrade, so a name is never
     * changed or used again. A request that an older node would get wrong by ignoring a new field needs a new name.
     */
    @Retention(RetentionPolicy.RUNTIME)
    @interface WireName {
        String value();
    }

    /** A short request with one answer. */
    interface Call<T> {
        Class<T> answerType();

        /** How long to wait, given the setting for an ordinary call. */
        default Duration deadline(Duration ordinary) {
            return ordinary;
        }
    }

    /** A request that streams, or may take long. */
    interface Transfer {}

    /** The answer of a call that has nothing to tell. */
    record Done() {}

    interface CallHandler<C extends Call<T>, T> {
        Class<C> type();

        Uni<T> handle(C call);
    }

    interface TransferHandler<X extends Transfer> {
        Class<X> type();

        Uni<Multi<Buffer>> open(X transfer, Multi<Buffer> input);
    }
}
