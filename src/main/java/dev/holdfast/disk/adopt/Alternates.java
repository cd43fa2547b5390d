package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.DurableFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.util.QuotedString;

/**
 * The repositories from which a repository borrows objects. Alternates may pass through links, and leave the disk. Reading them blocks.
 *
 * @param chain the real paths of the first alternate, that one's first alternate, and so on. The last one belongs to the repository's
 *     <i>pool</i>. What other alternates lend is only ever copied
 */
public record Alternates(List<Path> chain) {
    private static final int MAX_LIST_BYTES = 1 << 20;

    /** Follows the first alternates. An adoption that was cut short may have set the repository's own aside, and they still count. */
    public static Alternates of(Path repository) throws IOException {
        Path own = repository.toRealPath().resolve("objects");
        List<Path> next = new ArrayList<>(listedIn(own, own));
        for (Path aside : DurableFiles.list(repository.resolve(SetAsideDirectory.DIRECTORY))) {
            next.addAll(listedIn(aside.resolve("objects"), own));
        }
        List<Path> chain = new ArrayList<>();
        while (!next.isEmpty() && !next.get(0).equals(own) && !chain.contains(next.get(0))) {
            chain.add(next.get(0));
            next = listedIn(next.get(0), next.get(0));
        }
        return new Alternates(List.copyOf(chain));
    }

    /** All that a directory borrows from now, through any alternate and at any depth. Paths are relative to the real path {@code root}. */
    public static Set<String> allLenders(Path root, String directory) {
        Set<Path> found = new HashSet<>();
        Deque<Path> unread = new ArrayDeque<>();
        directoryAt(root, directory + "/objects").ifPresent(unread::add);
        while (!unread.isEmpty()) {
            Path objects = unread.pop();
            if (found.add(objects)) {
                unread.addAll(listedIn(objects, objects));
            }
        }
        return found.stream()
                .map(objects -> root.relativize(repositoryOf(objects)).toString())
                .filter(lender -> !lender.equals(directory))
                .collect(Collectors.toSet());
    }

    /** The outermost lender's directory, or empty if the repository borrows nothing. */
    public Optional<Path> pool() {
        return chain.stream().reduce((nearer, farther) -> farther).map(Alternates::repositoryOf);
    }

    static Path repositoryOf(Path objects) {
        return objects.resolve("..").normalize();
    }

    /** A list that cannot be read counts as empty. It must not keep other directories from being adopted. */
    private static List<Path> listedIn(Path objects, Path relativeTo) {
        Path list = objects.resolve(Constants.INFO_ALTERNATES);
        if (!Files.isRegularFile(list)) {
            return List.of();
        }
        try (InputStream in = Files.newInputStream(list)) {
            return new String(in.readNBytes(MAX_LIST_BYTES), UTF_8)
                    .lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .flatMap(line -> directoryAt(relativeTo, QuotedString.GIT_PATH.dequote(line)).stream())
                    .toList();
        } catch (IOException unreadable) {
            return List.of();
        }
    }

    private static Optional<Path> directoryAt(Path base, String path) {
        try {
            return Optional.of(base.resolve(path).toRealPath()).filter(Files::isDirectory);
        } catch (IOException | InvalidPathException leadsNowhere) {
            return Optional.empty();
        }
    }
}
