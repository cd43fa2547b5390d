package dev.holdfast.disk.adopt;

import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackScan;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.transport.PackedObjectInfo;
import org.jspecify.annotations.Nullable;

/**
 * The check that every pack of an adopted repository passes, whether it stays, is linked or is written.
 *
 * @param needed the objects that the repository needs, with the types that the links to them require
 */
record PackCheck(List<TypedObjectSet> needed, PackResources resources) {
    /** Hashes every object of a pack. Returns whether each has the ID that the index gives. Refuses one of an unexpected type. */
    boolean passes(Path pack) throws IOException {
        PackScan scan;
        try (FileChannel file = FileChannel.open(PackFiles.part(pack, PackFiles.PACK))) {
            scan = PackScan.of(file, new TypedObjectSet(), resources);
        } catch (CorruptObjectException e) {
            return false;
        }
        if (!scan.matches(PackFiles.part(pack, PackFiles.INDEX))) {
            return false;
        }
        for (PackedObjectInfo object : scan.entries()) {
            if (needed.stream().anyMatch(links -> links.contains(object) && !links.has(object, object.getType()))) {
                throw unreadable(object.name() + " is referred to as another type than it has");
            }
        }
        return true;
    }

    /** Refuses the repository unless a pack that was written from its objects passes. */
    void requireOfWritten(Path pack) throws IOException {
        if (!passes(pack)) {
            throw unreadable("a pack holds another object than its index says");
        }
    }

    static Problem unreadable(@Nullable String why) {
        return BareRepository.refused("has an object that cannot be read (" + why + "). Check it with git fsck");
    }
}
