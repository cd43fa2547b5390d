package dev.holdfast.disk.pack;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** What a pack is for. The kind shows in the pack's name, or in its {@code .keep} file. */
public enum PackKind {
    /** The default branch's history up to one commit. It is self-contained, and has bitmaps and the commit graph. */
    BASE("pack-base-000"),
    /** Everything else that was retained at the last housekeeping run. */
    REST("pack-rest-000"),
    /** Unreachable objects in their grace period. Only this kind has a {@code .keep} file. */
    WAITING("pack-00000000"),
    /** A pack that arrived after the last housekeeping run, for example by a push. */
    INCOMING("pack-00000000");

    /** The prefix and a UUID together make a name of the length that JGit expects. */
    private final String prefix;

    PackKind(String prefix) {
        this.prefix = prefix;
    }

    public static PackKind of(Path pack) {
        String name = pack.getFileName().toString();
        if (name.startsWith(BASE.prefix)) {
            return BASE;
        }
        if (name.startsWith(REST.prefix)) {
            return REST;
        }
        return Files.exists(PackFiles.part(pack, PackFiles.KEEP)) ? WAITING : INCOMING;
    }

    /** Makes a unique name. Two packs of the same objects may differ in their bytes, and must never replace each other. */
    public Path newName(Path directory) {
        return directory.resolve(prefix + UUID.randomUUID().toString().replace("-", ""));
    }
}
