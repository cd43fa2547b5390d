package dev.holdfast.disk;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;

/** The names of the directories beside a replica in which its damaged predecessors are set aside. */
public final class DamagedCopies {
    private static final String MARK = ".damaged-";
    private static final Pattern ENDING = Pattern.compile(Pattern.quote(MARK) + "[^/.]*$");

    private DamagedCopies() {}

    /** An unused path beside the replica. */
    public static Path newPath(Path replica) {
        return replica.resolveSibling(replica.getFileName() + MARK + UUID.randomUUID());
    }

    public static boolean isOne(String path) {
        return ENDING.matcher(path).find();
    }

    /** Lists those beside the replica, which need not exist itself. Blocks. */
    public static List<Path> beside(Path replica) throws IOException {
        return DurableFiles.list(requireNonNull(replica.getParent())).stream()
                .filter(sibling -> sibling.toString().startsWith(replica + MARK))
                .toList();
    }
}
