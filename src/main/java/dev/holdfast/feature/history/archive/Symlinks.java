package dev.holdfast.feature.history.archive;

import dev.holdfast.platform.limits.MemoryClaim;
import java.util.HashSet;
import java.util.Set;

/** The symbolic links of an archive so far. No later entry may lie below one of them, on any file system. */
final class Symlinks {
    /** A path in a hash set, beyond its characters. */
    private static final int BYTES_PER_LINK = 100;

    private final MemoryClaim memory;
    private final Set<String> links = new HashSet<>();

    Symlinks(MemoryClaim memory) {
        this.memory = memory;
    }

    /** Fails with {@code invalid_state} if unpacking the entry would follow a link. Notes the entry if it is a link itself. */
    void check(ArchiveEntry entry) {
        boolean isLink = entry.kind() == ArchiveEntry.Kind.SYMLINK;
        if (links.isEmpty() && !isLink) {
            return;
        }
        String path = SafeNames.folded(entry.name());
        for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
            if (links.contains(path.substring(0, slash))) {
                throw SafeNames.unsafe(entry, "on macOS or Windows its path leads through a symbolic link");
            }
        }
        if (isLink) {
            memory.take(BYTES_PER_LINK + path.length());
            links.add(path);
        }
    }
}
