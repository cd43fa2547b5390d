package dev.holdfast.disk.share;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.replica.Bitmaps;
import dev.holdfast.disk.replica.CommitGraphFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.function.IOSupplier;
import org.eclipse.jgit.lib.ObjectId;

/** The files of a pack that relatives can share. The commit graph counts as a part of the base pack, though it lies elsewhere. */
enum SharedPart {
    PACK(PackFiles.PACK),
    BITMAP(PackFiles.BITMAP),
    INDEX(PackFiles.INDEX),
    /** The extension is used only in scratch directories. */
    GRAPH(".graph");

    private final String extension;

    SharedPart(String extension) {
        this.extension = extension;
    }

    /** The parts in the order in which they are put in place: the index makes a pack visible, and checking the graph needs the index. */
    static List<SharedPart> of(PackKind kind) {
        return kind == PackKind.BASE ? List.of(values()) : List.of(PACK, INDEX);
    }

    String extension() {
        return extension;
    }

    /** Whether a file is there and intact, and is this part of the pack with that checksum. Closes the file. */
    boolean isGood(Optional<FileChannel> file, ObjectId packChecksum, IOSupplier<CheckedIndex> index)
            throws IOException {
        try (FileChannel opened = file.orElse(null)) {
            return opened != null
                    && switch (this) {
                        case PACK -> Checksums.trailer(opened).equals(packChecksum) && Checksums.intact(opened);
                        case INDEX -> Checksums.packChecksumIn(opened).equals(packChecksum) && Checksums.intact(opened);
                        case BITMAP -> Bitmaps.isGood(file, packChecksum);
                        case GRAPH -> CommitGraphFile.read(file, index.get()).isPresent();
                    };
        }
    }
}
