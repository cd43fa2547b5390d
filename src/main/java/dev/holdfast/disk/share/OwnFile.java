package dev.holdfast.disk.share;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.eclipse.jgit.lib.ObjectId;

/** One part of one of an open replica's packs, which has the given checksum. Every method may block. */
record OwnFile(ObjectStore store, StoredPack pack, ObjectId packChecksum, SharedPart part) {
    /** The files that a pack should have, or none if its checksum is not known. */
    static List<OwnFile> of(ObjectStore store, StoredPack pack) {
        return pack.checksum().stream()
                .flatMap(checksum ->
                        SharedPart.of(pack.kind()).stream().map(part -> new OwnFile(store, pack, checksum, part)))
                .filter(OwnFile::isInUse)
                .toList();
    }

    Optional<HardLinks.Inode> inode() throws IOException {
        return part == SharedPart.GRAPH ? HardLinks.inode(store.history().graphPath()) : pack.inode(part.extension());
    }

    Optional<FileChannel> open() throws IOException {
        return part == SharedPart.GRAPH
                ? DurableFiles.openIfThere(store.history().graphPath())
                : pack.open(part.extension());
    }

    boolean hasSameBytesAs(Path other) throws IOException {
        try (FileChannel own = open().orElse(null);
                InputStream theirs = Files.newInputStream(other)) {
            return own != null && IOUtils.contentEquals(Channels.newInputStream(own), theirs);
        }
    }

    /** Puts another file in this one's place with one rename, unless the replica has given the pack up meanwhile. */
    void replaceBy(Path file) throws IOException {
        store.runLocked(() -> {
            if (!isInUse()) {
                return;
            }
            if (part == SharedPart.GRAPH) {
                DurableFiles.move(file, store.history().graphPath());
            } else {
                pack.replace(part.extension(), file);
                // The old file takes space for as long as JGit has it open.
                store.packs().database().close();
            }
        });
    }

    /** The commit graph belongs to the newest base pack, and cannot be checked against a damaged one. */
    private boolean isInUse() {
        return part == SharedPart.GRAPH
                ? store.packs().base().equals(Optional.of(pack))
                        && pack.damage().isEmpty()
                : store.packs().all().contains(pack);
    }
}
