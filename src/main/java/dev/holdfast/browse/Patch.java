package dev.holdfast.browse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.problem.Labels;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.eclipse.jgit.diff.DiffEntry;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.util.QuotedString;

/** Writes changes as {@code git diff --full-index} does, one file in memory at a time. JGit's headers would mangle paths, so it writes only the hunks. */
final class Patch {
    /** A larger file is told of as a binary one is, as Git does above {@code core.bigFileThreshold}. */
    static final int MAX_FILE_BYTES = 2 << 20;

    private static final long MAX_TOTAL_BYTES = 256 << 20;

    /** Git calls a file binary if it finds a NUL this early. */
    private static final int SNIFFED_BYTES = 8000;

    private static final Side ABSENT = new Side("", FileMode.MISSING, ObjectId.zeroId());

    private final ObjectReader reader;
    private final OutputStream out;
    private final DiffFormatter hunks;
    private final LineDiff lines = new LineDiff();

    private record Side(String path, FileMode mode, ObjectId id) {
        static Side of(DiffEntry change, DiffEntry.Side side) {
            return change.getMode(side).getBits() == 0
                    ? ABSENT
                    : new Side(
                            change.getPath(side),
                            change.getMode(side),
                            change.getId(side).toObjectId());
        }

        boolean exists() {
            return mode.getBits() != 0;
        }

        int type() {
            return mode.getBits() & FileMode.TYPE_MASK;
        }

        String label(String prefix) {
            return exists() ? quote(prefix + path) : DiffEntry.DEV_NULL;
        }
    }

    Patch(ObjectReader reader, int context, OutputStream out) {
        this.reader = reader;
        this.out = out;
        this.hunks = new DiffFormatter(out);
        hunks.setContext(context);
    }

    void write(List<DiffEntry> changes) throws IOException {
        requireSmall(changes);
        for (DiffEntry change : changes) {
            Side before = Side.of(change, DiffEntry.Side.OLD);
            Side after = Side.of(change, DiffEntry.Side.NEW);
            if (before.exists() && after.exists() && before.type() != after.type()) {
                file(change, before, ABSENT);
                file(change, ABSENT, after);
            } else {
                file(change, before, after);
            }
        }
    }

    private void requireSmall(List<DiffEntry> changes) throws IOException {
        long total = 0;
        for (DiffEntry change : changes) {
            if (!change.getOldId().equals(change.getNewId())) {
                long before = size(Side.of(change, DiffEntry.Side.OLD));
                long after = size(Side.of(change, DiffEntry.Side.NEW));
                total += Math.max(before, after) > MAX_FILE_BYTES ? 0 : before + after;
            }
            if (total > MAX_TOTAL_BYTES) {
                throw ChangedFiles.tooLarge("compares over 256 MiB of files");
            }
        }
    }

    private void file(DiffEntry change, Side before, Side after) throws IOException {
        header(change, before, after);
        if (before.id().equals(after.id())) {
            return;
        }
        line("index " + before.id().name() + ".." + after.id().name()
                + (sameMode(before, after) ? " " + after.mode() : ""));
        Optional<RawText> a = Math.max(size(before), size(after)) > MAX_FILE_BYTES ? Optional.empty() : text(before);
        Optional<RawText> b = a.isPresent() ? text(after) : Optional.empty();
        if (a.isEmpty() || b.isEmpty()) {
            line("Binary files " + before.label("a/") + " and " + after.label("b/") + " differ");
        } else if (a.get().size() + b.get().size() > 0) {
            // The tab tells where a name with spaces ends.
            line("--- " + before.label("a/") + (before.path().contains(" ") ? "\t" : ""));
            line("+++ " + after.label("b/") + (after.path().contains(" ") ? "\t" : ""));
            hunks.format(lines.between(a.get(), b.get()), a.get(), b.get());
        }
    }

    private void header(DiffEntry change, Side before, Side after) throws IOException {
        line("diff --git " + (before.exists() ? before : after).label("a/") + " "
                + (after.exists() ? after : before).label("b/"));
        if (!before.exists()) {
            line("new file mode " + after.mode());
            return;
        }
        if (!after.exists()) {
            line("deleted file mode " + before.mode());
            return;
        }
        if (!sameMode(before, after)) {
            line("old mode " + before.mode());
            line("new mode " + after.mode());
        }
        if (!before.path().equals(after.path())) {
            String verb = Labels.of(change.getChangeType());
            line("similarity index " + change.getScore() + "%");
            line(verb + " from " + quote(before.path()));
            line(verb + " to " + quote(after.path()));
        }
    }

    private long size(Side side) throws IOException {
        return side.mode().getObjectType() == Constants.OBJ_BLOB
                ? reader.getObjectSize(side.id(), Constants.OBJ_BLOB)
                : 0;
    }

    /** Empty for a binary file. */
    private Optional<RawText> text(Side side) throws IOException {
        byte[] bytes = switch (side.type()) {
            case FileMode.TYPE_MISSING -> new byte[0];
            case FileMode.TYPE_GITLINK -> TreeEntry.submoduleText(side.id().name());
            default -> reader.open(side.id(), Constants.OBJ_BLOB).getCachedBytes(MAX_FILE_BYTES);
        };
        boolean binary =
                IntStream.range(0, Math.min(bytes.length, SNIFFED_BYTES)).anyMatch(i -> bytes[i] == 0);
        return binary ? Optional.empty() : Optional.of(new RawText(bytes));
    }

    private void line(String octets) throws IOException {
        out.write((octets + "\n").getBytes(ISO_8859_1));
    }

    private static boolean sameMode(Side before, Side after) {
        return before.mode().getBits() == after.mode().getBits();
    }

    private static String quote(String octets) {
        return QuotedString.GIT_PATH_MINIMAL.quote(octets);
    }
}
