package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.model.Sha;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.eclipse.jgit.lib.ObjectLoader;

/** Writes a tar.gz with Git's modes and owner, and with the commit's ID where {@code git get-tar-commit-id} finds it. */
final class TarWriter implements ArchiveWriter {
    private final Gzip gzip;
    private final OutputStream buffered;
    private final TarArchiveOutputStream tar;
    private final FileTime time;

    TarWriter(OutputStream out, Sha commit, Instant time) throws IOException {
        this.gzip = new Gzip(out);
        this.buffered = new BufferedOutputStream(gzip, BUFFER);
        this.time = FileTime.from(time);
        // With this encoding and GNU's long names, a name keeps its bytes. POSIX's long names would be encoded as UTF-8
        // once more.
        this.tar = new TarArchiveOutputStream(buffered, TarConstants.DEFAULT_BLKSIZE, ISO_8859_1.name());
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
        tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
        TarArchiveEntry comment = header("pax_global_header", TarConstants.LF_PAX_GLOBAL_EXTENDED_HEADER, 0666);
        comment.addPaxHeader("comment", commit.hex());
        tar.putArchiveEntry(comment);
    }

    @Override
    public void add(ArchiveEntry entry, ObjectLoader content) throws IOException {
        TarArchiveEntry header = switch (entry.kind()) {
            case DIRECTORY -> header(entry.name(), TarConstants.LF_DIR, 0775);
            case FILE -> header(entry.name(), TarConstants.LF_NORMAL, 0664);
            case EXECUTABLE -> header(entry.name(), TarConstants.LF_NORMAL, 0775);
            case SYMLINK -> header(entry.name(), TarConstants.LF_SYMLINK, 0777);
        };
        if (entry.kind() == ArchiveEntry.Kind.SYMLINK) {
            header.setLinkName(new String(content.getCachedBytes(), ISO_8859_1));
            tar.putArchiveEntry(header);
        } else {
            header.setSize(content.getSize());
            tar.putArchiveEntry(header);
            content.copyTo(tar);
        }
        tar.closeArchiveEntry();
    }

    @Override
    public void finish() throws IOException {
        tar.finish();
        buffered.flush();
        gzip.finish();
    }

    @Override
    public void close() {
        gzip.free();
    }

    private TarArchiveEntry header(String name, byte type, int mode) {
        TarArchiveEntry header = new TarArchiveEntry(name, type, true);
        header.setMode(mode);
        header.setNames("root", "root");
        header.setLastModifiedTime(time);
        return header;
    }

    /** Its header has no time, and its level of compression is Git's. */
    private static final class Gzip extends GZIPOutputStream {
        Gzip(OutputStream out) throws IOException {
            super(out, BUFFER);
        }

        void free() {
            def.end();
        }
    }
}
