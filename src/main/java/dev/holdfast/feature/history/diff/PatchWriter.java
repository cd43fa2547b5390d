package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.stream.Collectors;
import org.eclipse.jgit.diff.DiffEntry;

/** Writes changes as {@code git diff --full-index} does, with one file in memory at a time. JGit's file headers differ from Git's. */
final class PatchWriter {
    private static final long MAX_TOTAL_BYTES = 256 << 20;

    /** A larger file is treated as binary, as Git does above {@code core.bigFileThreshold}. */
    private static final int MAX_FILE_BYTES = 2 << 20;

    /** The characters that C has an escape for, and the letters of those escapes. */
    private static final String ESCAPED = "\007\b\t\n\013\f\r\"\\";

    private static final String ESCAPE_LETTERS = "abtnvfr\"\\";

    private final ReadContext read;
    private final FileComparer files;
    private final OutputStream out;

    PatchWriter(ReadContext read, FileComparer files, OutputStream out) {
        this.read = read;
        this.files = files;
        this.out = out;
    }

    void write(List<FileChange> changes) throws IOException {
        files.reserveFor(largestPair(changes));
        for (FileChange change : changes) {
            if (change.changesType()) {
                writeFile(new FileChange(change.before(), FileVersion.ABSENT));
                writeFile(new FileChange(FileVersion.ABSENT, change.after()));
            } else {
                writeFile(change);
            }
        }
    }

    /** The size of the largest file to be compared, both versions together. Throws if all files together are too large. */
    private long largestPair(List<FileChange> changes) throws IOException {
        long total = 0;
        long largest = 0;
        for (FileChange change : changes) {
            if (change.changesContent()) {
                long before = change.before().size(read.reader());
                long after = change.after().size(read.reader());
                long pair = Math.max(before, after) > MAX_FILE_BYTES ? 0 : before + after;
                total += pair;
                largest = Math.max(largest, pair);
            }
            if (total > MAX_TOTAL_BYTES) {
                throw ChangedFiles.tooLarge("compares over 256 MiB of files");
            }
        }
        return largest;
    }

    private void writeFile(FileChange change) throws IOException {
        if (!change.changesContent()) {
            writeHeader(change);
            return;
        }
        FileVersion before = change.before();
        FileVersion after = change.after();
        boolean tooLarge = Math.max(before.size(read.reader()), after.size(read.reader())) > MAX_FILE_BYTES;
        FileDiff diff = tooLarge ? new FileDiff.Oversized(null) : files.compare(change);
        if (diff.hides(change)) {
            return;
        }
        writeHeader(change);
        line("index " + before.id().name() + ".." + after.id().name() + (change.changesMode() ? "" : " " + after.mode()));
        if (!(diff instanceof FileDiff.Compared compared)) {
            line("Binary files " + label("a/", before) + " and " + label("b/", after) + " differ");
        } else if (!compared.edits().isEmpty()) {
            // As in Git, a tab marks the end of a name that has spaces.
            line("--- " + label("a/", before) + (before.path().contains(" ") ? "\t" : ""));
            line("+++ " + label("b/", after) + (after.path().contains(" ") ? "\t" : ""));
            compared.writeHunks(out);
        }
    }

    private void writeHeader(FileChange change) throws IOException {
        FileVersion before = change.before();
        FileVersion after = change.after();
        line("diff --git " + label("a/", before.exists() ? before : after) + " "
                + label("b/", after.exists() ? after : before));
        if (!before.exists()) {
            line("new file mode " + after.mode());
        } else if (!after.exists()) {
            line("deleted file mode " + before.mode());
        } else if (change.changesMode()) {
            line("old mode " + before.mode());
            line("new mode " + after.mode());
        }
        if (change.isRename()) {
            line("similarity index " + change.similarity() + "%");
            line("rename from " + quote(before.path()));
            line("rename to " + quote(after.path()));
        }
    }

    private void line(String octets) throws IOException {
        out.write((octets + "\n").getBytes(ISO_8859_1));
    }

    private static String label(String prefix, FileVersion file) {
        return file.exists() ? quote(prefix + file.path()) : DiffEntry.DEV_NULL;
    }

    /** JGit's quoting escapes more than Git's does, such as {@code #}, and takes only names that are UTF-8. */
    private static String quote(String octets) {
        String escaped = octets.chars().mapToObj(PatchWriter::escape).collect(Collectors.joining());
        return escaped.equals(octets) ? octets : '"' + escaped + '"';
    }

    private static String escape(int octet) {
        int escape = ESCAPED.indexOf(octet);
        if (escape >= 0) {
            return "\\" + ESCAPE_LETTERS.charAt(escape);
        }
        return octet < ' ' || octet > '~' ? "\\%03o".formatted(octet) : Character.toString(octet);
    }
}
