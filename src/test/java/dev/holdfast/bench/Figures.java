package dev.holdfast.bench;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Prints results, and gathers them as table rows in {@code target/benchmark.md}. */
final class Figures {
    private Figures() {}

    static void ratio(String work, String unit, double holdfast, double baseline) {
        row(work, number(holdfast) + " " + unit, number(baseline) + " " + unit, "%.2fx".formatted(holdfast / baseline));
    }

    /** The median of each side and of the turns' ratios, and the range of those. */
    static void ratio(String work, String unit, Turns<Double> turns) {
        List<Double> ratios = IntStream.range(0, turns.holdfast().size())
                .mapToObj(turn -> turns.holdfast().get(turn) / turns.baseline().get(turn))
                .toList();
        row(
                work,
                number(median(turns.holdfast())) + " " + unit,
                number(median(turns.baseline())) + " " + unit,
                "%.2fx (%.2f to %.2f)".formatted(median(ratios), Collections.min(ratios), Collections.max(ratios)));
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    static void value(String work, String unit, double holdfast) {
        row(work, number(holdfast) + " " + unit, "", "");
    }

    private static String number(double value) {
        return (value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f").formatted(value);
    }

    static void row(String... cells) {
        String row = "| " + (Node.isNative() ? "native" : "JVM") + " | " + String.join(" | ", cells) + " |\n";
        System.out.print(row);
        Unchecked.run(() -> Files.writeString(
                Path.of("target", "benchmark.md"), row, StandardOpenOption.CREATE, StandardOpenOption.APPEND));
    }
}
