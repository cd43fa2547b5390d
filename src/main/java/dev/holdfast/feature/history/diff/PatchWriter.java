package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.eclipse.jgit.diff.DiffEntry;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Writes changes as {@code git diff --full-index} does, with one file in memory at a time. JGit formats only the hunks, because its file
 * headers differ from Git's.
 */
final class PatchWriter {
    private static final long MAX_TOTAL_BYTES = 256 << 20;

    /** How many times its own size a file takes in memory: as bytes, as lines, and in the tables that match the lines. */
    private static final int PARSED_COPIES = 4;

    /** The characters that C has an escape for, and the letters of those escapes. */
    private static final String ESCAPED = "\007\b\t\n\013\f\r\"\\";

    private static final String ESCAPE_LETTERS = "abtnvfr\"\\";

    private final ObjectReader reader;
    private final MemoryClaim memory;
    private final int context;
    private final OutputStream out;
    private final LineDiff lines = new LineDiff();

    PatchWriter(ObjectReader reader, MemoryClaim memory, int context, OutputStream out) {
        this.memory = memory;
        this.reader = reader;
        this.context = context;
        this.out = out;
    }

    void write(List<FileChange> changes) throws IOException {
        memory.take(PARSED_COPIES * largestPair(changes));
        for (FileChange change : changes) {
            FileVersion before = change.before();
            FileVersion after = change.after();
            if (before.exists() && after.exists() && before.type() != after.type()) {
                writeFile(new FileChange(before, FileVersion.ABSENT));
                writeFile(new FileChange(FileVersion.ABSENT, after));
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
            if (!change.before().id().equals(change.after().id())) {
                long before = change.before().size(reader);
                long after = change.after().size(reader);
                long pair = Math.max(before, after) > FileVersion.MAX_BYTES ? 0 : before + after;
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
        FileVersion before = change.before();
        FileVersion after = change.after();
        writeHeader(before, after, change.similarity());
        if (before.id().equals(after.id())) {
            return;
        }
        line("index " + before.id().name() + ".." + after.id().name()
                + (sameMode(before, after) ? " " + after.mode() : ""));
        boolean tooLarge = Math.max(before.size(reader), after.size(reader)) > FileVersion.MAX_BYTES;
        Optional<RawText> a = tooLarge ? Optional.empty() : text(before);
        Optional<RawText> b = a.isPresent() ? text(after) : Optional.empty();
        if (a.isEmpty() || b.isEmpty()) {
            line("Binary files " + label("a/", before) + " and " + label("b/", after) + " differ");
        } else if (a.get().size() + b.get().size() > 0) {
            // As in Git, a tab marks the end of a name that has spaces.
            line("--- " + label("a/", before) + (before.path().contains(" ") ? "\t" : ""));
            line("+++ " + label("b/", after) + (after.path().contains(" ") ? "\t" : ""));
            try (HunkFormatter hunks = new HunkFormatter(a.get(), context, out)) {
                hunks.format(lines.between(a.get(), b.get()), a.get(), b.get());
            }
        }
    }

    private void writeHeader(FileVersion before, FileVersion after, int similarity) throws IOException {
        line("diff --git " + label("a/", before.exists() ? before : after) + " "
                + label("b/", after.exists() ? after : before));
        if (!before.exists()) {
            line("new file mode " + after.mode());
        } else if (!after.exists()) {
            line("deleted file mode " + before.mode());
        } else if (!sameMode(before, after)) {
            line("old mode " + before.mode());
            line("new mode " + after.mode());
        }
        if (before.exists() && after.exists() && !before.path().equals(after.path())) {
            line("similarity index " + similarity + "%");
            line("rename from " + quote(before.path()));
            line("rename to " + quote(after.path()));
        }
    }

    /** Empty for a binary file. */
    private Optional<RawText> text(FileVersion file) throws IOException {
        byte[] bytes = file.content(reader);
        return FileVersion.isBinary(bytes) ? Optional.empty() : Optional.of(new RawText(bytes));
    }

    private void line(String octets) throws IOException {
        out.write((octets + "\n").getBytes(ISO_8859_1));
    }

    private static boolean sameMode(FileVersion before, FileVersion after) {
        return before.mode().getBits() == after.mode().getBits();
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
