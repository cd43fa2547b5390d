package dev.holdfast.peer;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;

/**
 * One node's disk, as something that can be asked. A feature adds a request by writing a record and a handler, which CDI finds. If the
 * disk is a peer's, the record travels as JSON under its {@link WireName}. Every failure is a {@code Problem}.
 */
public interface Storage {
    <T> Uni<T> call(Call<T> call);

    /**
     * Succeeds when the node has agreed to the transfer. Until then {@code input} is untouched, so another node can be tried. The
     * transfer runs when its output is subscribed to, with back-pressure in both directions. A transfer with a peer is closed if
     * nobody has subscribed within ten seconds.
     */
    Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input);

    /**
     * The name of a call or a transfer between nodes. Nodes of two versions run side by side during an upgrade, so a name is never
     * changed or reused. A request needs a new name if an older node would get it wrong by ignoring a new field.
     */
    @Retention(RetentionPolicy.RUNTIME)
    @interface WireName {
        String value();
    }

    /** A short request with one answer. */
    interface Call<T> {

        /** How long to wait for the answer, given the setting for an ordinary call. */
        default Duration deadline(Duration ordinary) {
            return ordinary;
        }
    }

    /** A request that streams, or may take long. */
    interface Transfer {}

    /** The answer of a call that has nothing to tell. */
    record Done() {}

    interface CallHandler<C extends Call<T>, T> {

        Uni<T> handle(C call);
    }

    interface TransferHandler<X extends Transfer> {

        Uni<Multi<Buffer>> open(X transfer, Multi<Buffer> input);
    }
}
