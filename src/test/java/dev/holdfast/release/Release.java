package dev.holdfast.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * The commits whose stored data today's build must open, one for each format version. To hold a later version, add its
 * commit here. If it stores a new kind of thing, have {@link ReleaseIT} store that from this constant on.
 */
public enum Release {
    FORMAT_1("84da48abab64c124c1f5e90912c953dad28ca49b");

    private final String commit;

    Release(String commit) {
        this.commit = commit;
    }

    /** Builds it from this checkout's history, unless an earlier run has left it in {@code target/releases}. */
    public Path jar() throws IOException, InterruptedException {
        Path directory = Path.of("target", "releases", commit).toAbsolutePath();
        Path lock = Files.createDirectories(directory.getParent()).resolve(commit + ".lock");
        // Another of Maven's forks may be building it.
        try (FileChannel turn = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            turn.lock();
            Process build = buildCommand().redirectErrorStream(true).start();
            Leftovers.watch(build.toHandle());
            String output = new String(build.getInputStream().readAllBytes(), UTF_8);
            assertThat(build.waitFor())
                    .withFailMessage("%s does not build in %s.%n%s", this, directory, output)
                    .isZero();
        }
        return directory.resolve(Node.JAR);
    }

    /** With the Maven that runs this test, and its local repository. */
    private ProcessBuilder buildCommand() {
        ProcessBuilder command = new ProcessBuilder(".ci/release", commit);
        String home = System.getProperty("maven.home");
        if (home != null) {
            command.environment().put("MVN", Path.of(home, "bin", "mvn").toString());
        }
        String repository = System.getProperty("localRepository");
        if (repository != null) {
            command.command().add("-Dmaven.repo.local=" + repository);
        }
        return command;
    }
}
