package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.apache.commons.compress.archivers.zip.UnicodePathExtraField;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.eclipse.jgit.lib.ObjectLoader;

/** Writes a zip file with Git's modes, and with the commit's ID as its comment. Its times are in the default time zone, which is UTC. */
final class ZipWriter implements ArchiveWriter {
    /** What the library keeps of an entry for the central directory, apart from the name. */
    private static final int BYTES_PER_ENTRY = 900;

    private static final Instant LAST_TIME = Instant.parse("2107-12-31T00:00:00Z");

    private final OutputStream buffered;
    private final Zip zip;
    private final FileTime time;
    private final boolean allNamesUtf8;

    /** A zip file has one encoding for all names. If some are not UTF-8, each name keeps its bytes, and the others say in a field that they are. */
    ZipWriter(OutputStream out, Sha commit, Instant time, boolean allNamesUtf8) {
        this.buffered = new BufferedOutputStream(out, BUFFER);
        this.zip = new Zip(buffered);
        this.time = FileTime.from(time.isAfter(LAST_TIME) ? LAST_TIME : time);
        this.allNamesUtf8 = allNamesUtf8;
        zip.setEncoding((allNamesUtf8 ? UTF_8 : ISO_8859_1).name());
        zip.setComment(commit.hex());
    }

    /** What the central directory takes, which is held until the end. */
    static long memoryFor(long entries, long nameBytes) {
        return BYTES_PER_ENTRY * entries + 2 * nameBytes;
    }

    @Override
    public void add(ArchiveEntry entry, ObjectLoader content) throws IOException {
        TreePath name = new TreePath(entry.name());
        ZipArchiveEntry header = new ZipArchiveEntry(allNamesUtf8 ? name.text() : name.octets()) {
            /** The library would take a name with a backslash for a path of Windows. */
            @Override
            public String getName() {
                return allNamesUtf8 ? name.text() : name.octets();
            }
        };
        if (!allNamesUtf8 && name.isUtf8()) {
            header.addExtraField(new UnicodePathExtraField(name.text(), name.bytes()));
        }
        header.setUnixMode(
                switch (entry.kind()) {
                    case DIRECTORY -> 040755;
                    case FILE -> 0100644;
                    case EXECUTABLE -> 0100755;
                    case SYMLINK -> 0120777;
                });
        header.setLastModifiedTime(time);
        header.setSize(content.getSize());
        zip.putArchiveEntry(header);
        content.copyTo(zip);
        zip.closeArchiveEntry();
    }

    @Override
    public void finish() throws IOException {
        zip.finish();
        buffered.flush();
    }

    @Override
    public void close() {
        zip.free();
    }

    private static final class Zip extends ZipArchiveOutputStream {
        Zip(OutputStream out) {
            super(out);
        }

        void free() {
            def.end();
        }
    }
}
