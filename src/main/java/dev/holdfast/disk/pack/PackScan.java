package dev.holdfast.disk.pack;

import dev.holdfast.disk.Checksums;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.internal.storage.file.BasePackIndexWriter;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.transport.PackedObjectInfo;

/**
 * What a pack on disk really holds, found by building and hashing every object as if it were being received.
 *
 * @param entries in the order of their IDs
 */
public record PackScan(List<? extends PackedObjectInfo> entries, ObjectId checksum) {
    private static final int INDEX_VERSION = 2;

    /**
     * Scans a pack, and adds the links of its objects to {@code links}. Fails with a {@link CorruptObjectException} if the pack is damaged,
     * and with a {@link Problem} if memory is short.
     */
    public static PackScan of(FileChannel file, TypedObjectSet links, PackResources resources) throws IOException {
        // The checksum comes first. Otherwise a damaged size field would be reported as a lack of memory.
        if (!Checksums.intact(file)) {
            throw new CorruptObjectException("its checksum is wrong");
        }
        try (PackLimits limits = resources.limits(PackOrigin.REPLICA);
                IncomingPack parser = IncomingPack.stored(file, limits)) {
            parser.read(new LinkCollector(links), resources.assistants());
            return parser.scan();
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException | NegativeArraySizeException e) {
            throw new CorruptObjectException(Objects.toString(e.getMessage(), "it cannot be parsed"), e);
        } catch (Problem problem) {
            throw problem.code() == ErrorCode.TOO_LARGE
                    ? Cause.RESOURCE_EXHAUSTED.because(
                            "A pack needs more memory to be checked than this node has. Give the node more.")
                    : problem;
        }
    }

    public void writeIndex(OutputStream out) throws IOException {
        byte[] raw = new byte[Checksums.LENGTH];
        checksum.copyRawTo(raw, 0);
        BasePackIndexWriter.createVersion(out, INDEX_VERSION).write(entries, raw);
    }

    /** Compares an intact index file. Of a version 1 index only the IDs count, because it is rebuilt when it is first loaded. */
    public boolean matches(Path indexFile) throws IOException {
        Optional<CheckedIndex> current = CheckedIndex.read(indexFile);
        if (current.isPresent()) {
            return matches(current.get());
        }
        PackIndex old = PackIndex.open(indexFile.toFile());
        return old.getObjectCount() == entries.size() && entries.stream().allMatch(old::hasObject);
    }

    /** Whether the index lists exactly these objects, each at its offset and with its CRC. */
    public boolean matches(CheckedIndex index) {
        return index.packChecksum().equals(checksum)
                && index.size() == entries.size()
                && entries.stream().allMatch(entry -> {
                    int place = index.placeAt(entry.getOffset());
                    return place >= 0
                            && index.crc(place) == entry.getCRC()
                            && index.objectAt(place).equals(entry)
                            && index.contains(entry);
                });
    }
}
