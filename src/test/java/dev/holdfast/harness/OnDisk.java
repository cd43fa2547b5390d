package dev.holdfast.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/** What a replica's own files say, whatever its node answers. */
public final class OnDisk {
    private OnDisk() {}

    public static Map<String, String> refs(Path directory) {
        try (Repository files = new FileRepositoryBuilder()
                .setGitDir(directory.toFile())
                .setBare()
                .build()) {
            return files.getRefDatabase().getRefsByPrefix("refs/").stream()
                    .collect(Collectors.toMap(
                            Ref::getName, ref -> ref.getObjectId().name()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
