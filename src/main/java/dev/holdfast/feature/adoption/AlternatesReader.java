package dev.holdfast.feature.adoption;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.util.QuotedString;

/** Finds the directories that a bare repository borrows objects from. It reads only the files that list alternates, and blocks. */
final class AlternatesReader {
    private static final int MAX_LIST_BYTES = 1 << 20;

    private final Path root;

    AlternatesReader(Path root) throws IOException {
        this.root = root.toRealPath();
    }

    /** The paths of the lenders on this disk, and of their lenders in turn. Alternates may pass through links, and leave the disk. */
    Set<String> lendersOf(String replicaPath) {
        Set<Path> stores = new HashSet<>();
        Deque<Path> unread = new ArrayDeque<>();
        resolve(root, replicaPath + "/objects").ifPresent(unread::add);
        while (!unread.isEmpty()) {
            Path objects = unread.pop();
            if (stores.add(objects)) {
                unread.addAll(alternates(objects));
            }
        }
        return stores.stream()
                .map(Path::getParent)
                .filter(directory -> directory != null && directory.startsWith(root))
                .map(directory -> root.relativize(directory).toString())
                .filter(lender -> !lender.equals(replicaPath))
                .collect(Collectors.toSet());
    }

    /** A list that cannot be read counts as empty. It must not keep the other directories from being adopted. */
    private static List<Path> alternates(Path objects) {
        Path list = objects.resolve(Constants.INFO_ALTERNATES);
        if (!Files.isRegularFile(list)) {
            return List.of();
        }
        try (InputStream in = Files.newInputStream(list)) {
            return new String(in.readNBytes(MAX_LIST_BYTES), UTF_8)
                    .lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .flatMap(line -> resolve(objects, QuotedString.GIT_PATH.dequote(line)).stream())
                    .toList();
        } catch (IOException unreadable) {
            return List.of();
        }
    }

    private static Optional<Path> resolve(Path base, String path) {
        try {
            return Optional.of(base.resolve(path).toRealPath());
        } catch (IOException | InvalidPathException leadsNowhere) {
            return Optional.empty();
        }
    }
}
