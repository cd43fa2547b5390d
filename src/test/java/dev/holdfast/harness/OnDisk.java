package dev.holdfast.harness;

import static org.awaitility.Awaitility.await;

import dev.holdfast.disk.Stamp;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/** What a replica's own files say, whatever its node answers. */
public final class OnDisk {
    private OnDisk() {}

    /** A keep-around ref reaches the disk a moment after its pin is answered. */
    public static Map<String, String> refs(Path directory) {
        return read(
                directory,
                files -> files.getRefDatabase().getRefsByPrefix("refs/").stream()
                        .collect(Collectors.toMap(
                                Ref::getName, ref -> ref.getObjectId().name())));
    }

    /** The name of the ref that HEAD points at. */
    public static String head(Path directory) {
        return read(directory, Repository::getFullBranch);
    }

    /** The generation in the stamp, which is written after the refs. It is -1 if the stamp cannot be read. */
    public static long generation(Path directory) {
        return Unchecked.get(() -> Stamp.read(directory))
                .map(stamp -> stamp.version().generation())
                .orElse(-1L);
    }

    /** Waits until the replica on the repository's node has written every pin and release that has been answered. */
    public static void awaitCurrent(Repo repo) {
        Path directory = repo.directory();
        long latest = repo.get("").extract().jsonPath().getLong("generation");
        await().pollInterval(Duration.ofMillis(20)).until(() -> generation(directory) >= latest);
    }

    private static <T> T read(Path directory, IOFunction<Repository, T> question) {
        try (Repository files = new FileRepositoryBuilder()
                .setGitDir(directory.toFile())
                .setBare()
                .build()) {
            return question.apply(files);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
