package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A repository's {@code objects/pack}, read from outside the node. */
record PackDirectory(Path path) {
    static PackDirectory of(Repo repo) {
        return in(repo.directory());
    }

    static PackDirectory in(Path gitDirectory) {
        return new PackDirectory(gitDirectory.resolve("objects/pack"));
    }

    /** Those whose names end so, such as in {@code .idx}. */
    List<Path> files(String ending) {
        return Unchecked.get(() -> {
            try (Stream<Path> files = Files.list(path)) {
                return files.filter(file -> file.toString().endsWith(ending))
                        .sorted()
                        .toList();
            }
        });
    }

    Path only(String ending) {
        List<Path> files = files(ending);
        assertThat(files).hasSize(1);
        return files.get(0);
    }

    long bytes(String ending) {
        return files(ending).stream().mapToLong(file -> file.toFile().length()).sum();
    }

    /** Stock Git checks each pack against its index, and hashes every object. */
    void assertIntact() {
        Git git = Git.init("");
        assertThat(files(".pack")).isNotEmpty().allSatisfy(pack -> git.run("verify-pack", pack.toString()));
    }
}
