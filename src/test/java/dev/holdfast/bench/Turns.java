package dev.holdfast.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Two things measured in turns, so that whatever the host does meanwhile falls on both. Neither begins while the other's work goes on. */
record Turns<T>(List<T> holdfast, List<T> baseline) {
    static <T> Turns<T> take(int turns, IntFunction<T> holdfast, IntFunction<T> baseline) {
        Turns<T> taken = new Turns<>(new ArrayList<>(), new ArrayList<>());
        for (int turn = 0; turn < turns; turn++) {
            Clock.settle();
            taken.holdfast.add(holdfast.apply(turn));
            Clock.settle();
            taken.baseline.add(baseline.apply(turn));
        }
        return taken;
    }

    /** The same work on two subjects, of which the second is the baseline. */
    static <S, T> Turns<T> onEach(int turns, List<S> pair, BiFunction<S, Integer, T> work) {
        return take(turns, turn -> work.apply(pair.get(0), turn), turn -> work.apply(pair.get(1), turn));
    }

    <R> Turns<R> map(Function<T, R> figure) {
        return new Turns<>(
                holdfast.stream().map(figure).toList(),
                baseline.stream().map(figure).toList());
    }
}
