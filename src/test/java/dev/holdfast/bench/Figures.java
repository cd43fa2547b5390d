package dev.holdfast.bench;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Prints results, and gathers them as table rows in {@code target/benchmark.md}. */
final class Figures {
    private Figures() {}

    static void ratio(String work, String unit, double holdfast, double baseline) {
        row(work, number(holdfast) + " " + unit, number(baseline) + " " + unit, "%.2fx".formatted(holdfast / baseline));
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
