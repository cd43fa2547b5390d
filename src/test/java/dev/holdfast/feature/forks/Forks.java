package dev.holdfast.feature.forks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.PackIndex;

/** Makes forks, and looks at their files. */
public final class Forks {
    private Forks() {}

    public static Map<String, String> body() {
        return Map.of("relative_path", "forks/" + UUID.randomUUID() + ".git");
    }

    public static Repo of(Repo parent) {
        return new Repo(
                parent.node(),
                parent.post("/forks", body())
                        .statusCode(201)
                        .extract()
                        .jsonPath()
                        .getLong("id"));
    }

    /** The objects in the replica's packs, each as often as it is stored. */
    public static List<String> stored(Repo repo) {
        List<String> objects = new ArrayList<>();
        for (Path index : ReplicaFile.INDEX.in(repo.directory())) {
            Unchecked.get(() -> PackIndex.open(index.toFile())).forEach(entry -> objects.add(entry.name()));
        }
        return objects;
    }

    /** The fork stores all that stock Git reaches from its refs, and nothing else. */
    public static void assertExact(Repo fork) {
        Git clone = Git.cloneOf(fork.url(), fork.node().token(), "--mirror");
        Set<String> reached = clone.run("rev-list", "--objects", "--no-object-names", "--all")
                .lines()
                .collect(Collectors.toSet());
        assertThat(Set.copyOf(stored(fork))).isEqualTo(reached);
    }

    /** The identities of the replica's files of one kind. Hard links to one file have the same. */
    public static Set<Object> inodes(ReplicaFile kind, Repo repo) {
        return kind.in(repo.directory()).stream()
                .map(file -> attributes(file).fileKey())
                .collect(Collectors.toSet());
    }

    /** The bytes of all the replicas' files, in which a file with several links counts once. */
    public static long bytesOnDisk(List<Repo> repos) {
        Map<Object, Long> sizes = new HashMap<>();
        for (Repo repo : repos) {
            try (Stream<Path> files = Files.walk(repo.directory())) {
                files.map(Forks::attributes)
                        .filter(BasicFileAttributes::isRegularFile)
                        .forEach(file -> sizes.put(file.fileKey(), file.size()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Commits a file that does not compress, and that no other call makes. */
    static String commitNoise(Git git, int kibibytes) {
        byte[] noise = new byte[kibibytes << 10];
        ThreadLocalRandom.current().nextBytes(noise);
        return git.commit("noise", UUID.randomUUID().toString(), noise);
    }

    private static BasicFileAttributes attributes(Path file) {
        return Unchecked.get(() -> Files.readAttributes(file, BasicFileAttributes.class));
    }
}
