package dev.holdfast.app.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A program that has run to its end. Its two outputs are kept apart, because the container tools print warnings beside their JSON. */
record Execution(int status, String out, String err) {
    static Execution of(String... command) {
        return of(List.of(command));
    }

    static Execution of(List<String> command) {
        return Unchecked.get(() -> {
            Path errors = Leftovers.directory("execution").resolve("errors");
            Process process =
                    new ProcessBuilder(command).redirectError(errors.toFile()).start();
            process.getOutputStream().close();
            String out = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Execution(process.waitFor(), out.strip(), Files.readString(errors));
        });
    }

    /** Expects success, and gives the standard output. */
    String output() {
        assertThat(status).as("The exit status, after: %s", err).isZero();
        return out;
    }

    JsonNode json() {
        return Unchecked.get(() -> new ObjectMapper().readTree(output()));
    }
}
