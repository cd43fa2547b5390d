package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;

/**
 * The repositories from which a repository borrows objects: its first alternate, that one's first alternate, and so on. The last one is
 * its <i>pool</i>. What other alternates lend is only ever copied.
 *
 * @param objectDirectories their real paths, nearest first
 */
public record AlternatesChain(List<Path> objectDirectories) {
    /** Blocks. An adoption that was cut short may have set the repository's alternates aside, and they still count. */
    public static AlternatesChain of(Path repository) throws IOException {
        Path own = repository.toRealPath().resolve("objects");
        Optional<Path> next = firstIn(own.resolve(Constants.INFO_ALTERNATES), own);
        for (Path aside : DurableFiles.list(repository.resolve(SetAsideDirectory.DIRECTORY))) {
            if (next.isEmpty()) {
                next = firstIn(aside.resolve("objects").resolve(Constants.INFO_ALTERNATES), own);
            }
        }
        List<Path> chain = new ArrayList<>();
        while (next.isPresent() && !next.get().equals(own) && !chain.contains(next.get())) {
            chain.add(next.get());
            next = firstIn(next.get().resolve(Constants.INFO_ALTERNATES), next.get());
        }
        return new AlternatesChain(List.copyOf(chain));
    }

    /** The outermost lender's directory, or empty if the repository borrows nothing. */
    public Optional<Path> pool() {
        return objectDirectories.stream().reduce((nearer, farther) -> farther).map(Path::getParent);
    }

    private static Optional<Path> firstIn(Path alternates, Path objects) throws IOException {
        if (!Files.isRegularFile(alternates)) {
            return Optional.empty();
        }
        Optional<Path> first = new String(Files.readAllBytes(alternates), UTF_8)
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .flatMap(line -> directoryAt(objects, line).stream())
                .findFirst();
        return first.isEmpty() ? first : Optional.of(first.get().toRealPath());
    }

    private static Optional<Path> directoryAt(Path objects, String line) {
        try {
            return Optional.of(objects.resolve(line)).filter(Files::isDirectory);
        } catch (InvalidPathException leadsNowhere) {
            return Optional.empty();
        }
    }
}
