package dev.holdfast.bench;

import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Wall-clock and processor time. */
final class Clock {
    private static final double TICKS_PER_SECOND = 100;

    private Clock() {}

    static double seconds(Unchecked.Action action) {
        long start = System.nanoTime();
        Unchecked.run(action);
        return (System.nanoTime() - start) / 1e9;
    }

    static double median(int runs, Callable<Double> run) {
        return Figures.median(
                Stream.generate(() -> Unchecked.get(run)).limit(runs).toList());
    }

    /** The processor time that the machine has spent on anything but this JVM. */
    static double machineCpuSeconds() {
        // User, nice, system, interrupts and soft interrupts.
        return machineSeconds(1, 2, 3, 6, 7)
                - ProcessHandle.current()
                                .info()
                                .totalCpuDuration()
                                .orElseThrow()
                                .toMillis()
                        / 1e3;
    }

    /** The processor time that a virtual machine's host has given to others. */
    static double stolenSeconds() {
        return machineSeconds(8);
    }

    private static double machineSeconds(int... fields) {
        String[] ticks = Unchecked.get(() -> Files.readAllLines(Path.of("/proc/stat")))
                .get(0)
                .split(" +", -1);
        return IntStream.of(fields)
                        .mapToDouble(field -> Double.parseDouble(ticks[field]))
                        .sum()
                / TICKS_PER_SECOND;
    }
}
