package dev.holdfast.disk.pack;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** What a pack is for. Its files show that. */
public enum PackKind {
    /** The default branch's history up to one commit. It is self-contained, and has bitmaps and the commit graph. */
    BASE("pack-base-000"),
    /** All else that was retained at the last housekeeping run. */
    REST("pack-rest-000"),
    /** Unreachable objects in their grace period. It has a {@code .keep} file. */
    WAITING("pack-00000000"),
    /** It came after the last housekeeping run, as by a push. */
    INCOMING("pack-00000000");

    /** With a UUID, it makes a name of the length that JGit expects. */
    private final String prefix;

    PackKind(String prefix) {
        this.prefix = prefix;
    }

    static PackKind of(Path pack) {
        String name = pack.getFileName().toString();
        if (name.startsWith(BASE.prefix)) {
            return BASE;
        }
        if (name.startsWith(REST.prefix)) {
            return REST;
        }
        return Files.exists(PackFiles.part(pack, PackFiles.KEEP)) ? WAITING : INCOMING;
    }

    /** A name of its own. Two packs of the same objects may differ in their bytes, and must never replace each other. */
    public Path newName(Path directory) {
        return directory.resolve(prefix + UUID.randomUUID().toString().replace("-", ""));
    }
}
