package dev.holdfast.db;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Loops over asynchronous steps, one at a time. */
public final class Loops {
    private Loops() {}

    public static <T> Uni<Void> each(Iterable<T> items, Function<T, Uni<?>> step) {
        return Multi.createFrom().iterable(items).call(step).onItem().ignoreAsUni();
    }

    /** Runs the step, and runs it again for as long as its result passes the test. */
    public static <T> Uni<Void> repeatWhile(Supplier<Uni<? extends T>> step, Predicate<T> again) {
        return Unis.<T>deferred(step).repeat().whilst(again).onItem().ignoreAsUni();
    }

    /** Pages through a keyset: fetches what follows a key, starting at the empty string, until a page is empty. */
    public static <T> Uni<Void> pages(
            Function<String, Uni<List<T>>> fetchAfter, Function<T, Object> key, Function<List<T>, Uni<?>> step) {
        return Multi.createBy()
                .repeating()
                .uni(
                        () -> new AtomicReference<>(""),
                        after -> fetchAfter.apply(requireNonNull(after.get())).call(page -> {
                            if (page.isEmpty()) {
                                return Uni.createFrom().voidItem();
                            }
                            after.set(key.apply(page.get(page.size() - 1)).toString());
                            return step.apply(page);
                        }))
                .until(List::isEmpty)
                .onItem()
                .ignoreAsUni();
    }

    /** Runs statements on one connection without waiting for each other's answers. They run in order. */
    public static Uni<Void> pipelined(List<Uni<?>> statements) {
        return statements.isEmpty()
                ? Uni.createFrom().voidItem()
                : Uni.combine().all().unis(statements).discardItems();
    }

    public static <T> List<List<T>> chunks(List<T> items, int size) {
        return IntStream.iterate(0, from -> from < items.size(), from -> from + size)
                .mapToObj(from -> items.subList(from, Math.min(items.size(), from + size)))
                .toList();
    }
}
