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
import org.eclipse.jgit.util.FileUtils;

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
        Path finished = directory.resolve("built");
        Path lock = Files.createDirectories(directory.getParent()).resolve(commit + ".lock");
        // Another of Maven's forks may be building it.
        try (FileChannel turn = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            turn.lock();
            if (Files.notExists(finished)) {
                FileUtils.delete(directory.toFile(), FileUtils.RECURSIVE | FileUtils.SKIP_MISSING);
                extractInto(Files.createDirectories(directory));
                build(directory);
                Files.createFile(finished);
            }
        }
        return directory.resolve(Node.JAR);
    }

    private void extractInto(Path directory) throws IOException, InterruptedException {
        String archive = directory.resolve("source.tar").toString();
        run(
                "The commit " + commit + " cannot be read from this checkout's history. The test needs a Git clone;"
                        + " if it is a shallow one, run git fetch --unshallow.",
                new ProcessBuilder("git", "archive", "--output", archive, commit));
        run(
                "The source of " + this + " cannot be unpacked.",
                new ProcessBuilder("tar", "-xf", archive).directory(directory.toFile()));
    }

    private void build(Path directory) throws IOException, InterruptedException {
        String home = System.getProperty("maven.home");
        String maven = home == null ? "mvn" : Path.of(home, "bin", "mvn").toString();
        ProcessBuilder command = new ProcessBuilder(maven, "-B", "-q", "-Dquick", "-Dmaven.test.skip", "package");
        String repository = System.getProperty("localRepository");
        if (repository != null) {
            command.command().add("-Dmaven.repo.local=" + repository);
        }
        run(this + " does not build in " + directory + ".", command.directory(directory.toFile()));
    }

    private static void run(String failure, ProcessBuilder command) throws IOException, InterruptedException {
        Process process = command.redirectErrorStream(true).start();
        Leftovers.watch(process.toHandle());
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).withFailMessage("%s%n%s", failure, output).isZero();
    }
}
