package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One run of a shell script. Baselines and Git clients are driven by the shell, which starts processes more cheaply than a JVM.
 *
 * @param otherCpuSeconds what the machine spent outside the script until it was idle again: the server, with its database
 */
record Shell(String output, double seconds, double otherCpuSeconds) {
    private static final Pattern TIME = Pattern.compile("(\\d+)m([\\d.]+)s");

    static Shell run(Path directory, String script, Object... arguments) {
        List<String> command =
                new ArrayList<>(List.of("bash", "-c", "set -eo pipefail\n" + script + "\ntimes", "bench"));
        Stream.of(arguments).map(Object::toString).forEach(command::add);
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
        builder.environment()
                .putAll(Map.of(
                        "LC_ALL",
                        "C",
                        "GIT_CONFIG_NOSYSTEM",
                        "1",
                        "GIT_CONFIG_GLOBAL",
                        "/dev/null",
                        "GIT_TERMINAL_PROMPT",
                        "0",
                        "GIT_CONFIG_COUNT",
                        "1",
                        "GIT_CONFIG_KEY_0",
                        "http.extraHeader",
                        "GIT_CONFIG_VALUE_0",
                        "Authorization: Bearer " + Node.ADMIN_TOKEN));
        return Unchecked.get(() -> {
            double cpuBefore = Clock.machineCpuSeconds();
            long start = System.nanoTime();
            Process process = builder.start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new AssertionError(script + " failed:\n" + output);
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            Clock.settle();
            return new Shell(output, seconds, Clock.machineCpuSeconds() - cpuBefore - ownCpuSeconds(output));
        });
    }

    /** From the last two lines, which {@code times} prints. */
    private static double ownCpuSeconds(String output) {
        List<String> lines = output.lines().toList();
        return TIME.matcher(String.join(" ", lines.subList(lines.size() - 2, lines.size())))
                .results()
                .mapToDouble(time -> 60 * Double.parseDouble(time.group(1)) + Double.parseDouble(time.group(2)))
                .sum();
    }
}
