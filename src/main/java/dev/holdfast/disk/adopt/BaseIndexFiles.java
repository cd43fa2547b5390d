package dev.holdfast.disk.adopt;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.graph.GraphWriter;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.replica.Bitmaps;
import dev.holdfast.disk.replica.CommitGraphFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectReader;

/** The bitmaps and the commit graph of an adopted repository's base pack. Members share them as they share the pack. */
final class BaseIndexFiles {
    private final ObjectReader reader;
    private final Disk disk;
    private final Path graph;

    BaseIndexFiles(ObjectReader reader, ScratchDirectory work, Disk disk) {
        this.reader = reader;
        this.disk = disk;
        this.graph = work.directory().resolve(CommitGraphFile.NAME);
    }

    void write(Path base) throws IOException {
        writeBitmaps(base);
        writeGraph(base);
    }

    /** Links the files of the relative's base pack. One that is damaged, or that housekeeping has just replaced, is written anew. */
    void linkOrWrite(LinkablePack source, Path base) throws IOException {
        Path bitmaps = PackFiles.part(base, PackFiles.BITMAP);
        // A link that is of no use is deleted first, since writing to it would change the relative's file.
        if (!source.link(PackFiles.BITMAP, base)
                || Checksums.of(DurableFiles.openIfThere(bitmaps)).isEmpty()) {
            Files.deleteIfExists(bitmaps);
            writeBitmaps(base);
        }
        if (!LinkablePack.link(CommitGraphFile.in(source.repository()), graph)
                || CommitGraphFile.read(DurableFiles.openIfThere(graph), source.index())
                        .isEmpty()) {
            Files.deleteIfExists(graph);
            writeGraph(base);
        }
    }

    void installGraph(Path repository) throws IOException {
        if (Files.exists(graph)) {
            DurableFiles.move(graph, CommitGraphFile.in(repository));
        }
    }

    private void writeBitmaps(Path base) throws IOException {
        try (PackEntries entries = PackEntries.ofNew(base)) {
            Bitmaps.write(entries, reader, PackFiles.part(base, PackFiles.BITMAP), disk);
        }
    }

    private void writeGraph(Path base) throws IOException {
        try (PackEntries entries = PackEntries.ofNew(base)) {
            byte[] content = GraphWriter.write(reader, entries.index().objectAt(0), Optional.empty());
            disk.write(graph, out -> out.write(content));
        }
    }
}
