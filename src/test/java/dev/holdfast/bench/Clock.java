package dev.holdfast.bench;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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

    /** Waits until what was left running in the background, such as a vacuum, is over. */
    static void settle() {
        double[] last = {machineCpuSeconds()};
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(200))
                .until(() -> {
                    double before = last[0];
                    last[0] = machineCpuSeconds();
                    return last[0] - before < 0.04;
                });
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
