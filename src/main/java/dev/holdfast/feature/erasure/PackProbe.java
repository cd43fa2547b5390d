package dev.holdfast.feature.erasure;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackScan;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.feature.erasure.ObjectFiles.Content;
import dev.holdfast.feature.erasure.ObjectFiles.ObjectFile;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Tells whether pack files have one object. It reads the files themselves, and repairs nothing. It remembers its verdicts, so a pack that
 * many forks share is looked at once. It blocks, and is not thread-safe.
 */
final class PackProbe {
    /** A pack without a usable index has to be read whole, which takes about a second for this much. */
    private static final long MAX_SCANNED_BYTES = 8 << 20;

    /** An index is held as bytes and as JGit's tables. */
    private static final int INDEX_COPIES = 2;

    private final ObjectId object;
    private final PackResources resources;
    private final Map<Content, Verdict> verdicts = new HashMap<>();

    enum Verdict {
        PRESENT,
        ABSENT,
        UNKNOWN
    }

    PackProbe(ObjectId object, PackResources resources) {
        this.object = object;
        this.resources = resources;
    }

    static Path withoutExtension(Path packFile) {
        String name = packFile.getFileName().toString();
        return packFile.resolveSibling(name.substring(0, name.length() - PackFiles.PACK.length()));
    }

    /** Fails with {@link NoSuchFileException} if the pack has moved since it was listed. */
    Verdict examine(ObjectFile pack) throws IOException {
        Verdict verdict = verdicts.get(pack.content());
        if (verdict == null) {
            try (FileChannel file = FileChannel.open(pack.path())) {
                Optional<Verdict> indexed = byIndex(pack.path(), file);
                verdict = indexed.isPresent() ? indexed.get() : byScan(file);
            }
        }
        // Another link to the same pack may have a good index beside it.
        if (verdict != Verdict.UNKNOWN) {
            verdicts.put(pack.content(), verdict);
        }
        return verdict;
    }

    /** Empty unless the index is intact, and is this pack's. */
    private Optional<Verdict> byIndex(Path pack, FileChannel file) throws IOException {
        Path indexFile = PackFiles.part(withoutExtension(pack), PackFiles.INDEX);
        ObjectId checksum = Checksums.trailer(file);
        try (MemoryClaim memory = resources.claimMemory()) {
            memory.take(INDEX_COPIES * indexFile.toFile().length());
            return CheckedIndex.read(indexFile)
                    .filter(index -> index.packChecksum().equals(checksum))
                    .map(index -> index.contains(object) ? Verdict.PRESENT : Verdict.ABSENT);
        }
    }

    private Verdict byScan(FileChannel file) throws IOException {
        if (file.size() > MAX_SCANNED_BYTES) {
            return Verdict.UNKNOWN;
        }
        try {
            PackScan scan = PackScan.of(file, new TypedObjectSet(), resources);
            return scan.entries().stream().anyMatch(object::equals) ? Verdict.PRESENT : Verdict.ABSENT;
        } catch (CorruptObjectException | Problem cannotBeIndexed) {
            return Verdict.UNKNOWN;
        }
    }
}
