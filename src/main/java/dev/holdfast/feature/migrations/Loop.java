package dev.holdfast.feature.migrations;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Waiting and repeating without a thread. */
final class Loop {
    static final Uni<Boolean> AGAIN = Uni.createFrom().item(true);
    static final Uni<Boolean> DONE = Uni.createFrom().item(false);

    private Loop() {}

    /** Runs {@code round} until it gives false. */
    static Uni<Void> run(Supplier<Uni<Boolean>> round) {
        return Uni.createFrom()
                .<Boolean>deferred(round::get)
                .repeat()
                .whilst(again -> again)
                .onItem()
                .ignoreAsUni();
    }

    static Uni<Void> nap(Duration time) {
        return Uni.createFrom().voidItem().onItem().delayIt().by(time);
    }

    static <T> Uni<Void> each(List<T> items, Function<T, Uni<Void>> work) {
        return Multi.createFrom()
                .iterable(items)
                .onItem()
                .transformToUniAndConcatenate(work::apply)
                .onItem()
                .ignoreAsUni();
    }
}
