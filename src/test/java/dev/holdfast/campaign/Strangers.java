package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Repositories that the catalog does not know, one of them where Holdfast keeps its own. Cautious says that they stay as they are. */
final class Strangers {
    private static final List<String> PATHS = List.of("@holdfast/00/00/999999999", "somebody/else.git");

    private final Git original = Git.init("", "--bare");

    Strangers() {
        original.commits("main", 2);
    }

    void plant(Path root) {
        for (String path : PATHS) {
            files(original.directory())
                    .forEach((name, content) -> Unchecked.run(() -> {
                        Path file = root.resolve(path).resolve(name);
                        Files.createDirectories(file.getParent());
                        Files.writeString(file, content, ISO_8859_1);
                    }));
        }
    }

    void assertIntact(Path root) {
        PATHS.forEach(path ->
                assertThat(files(root.resolve(path))).as("Cautious: %s", path).isEqualTo(files(original.directory())));
    }

    private static Map<Path, String> files(Path directory) {
        return Unchecked.get(() -> {
            try (Stream<Path> paths = Files.walk(directory)) {
                return paths.filter(Files::isRegularFile)
                        .collect(Collectors.toMap(
                                directory::relativize,
                                file -> Unchecked.get(() -> Files.readString(file, ISO_8859_1))));
            }
        });
    }
}
