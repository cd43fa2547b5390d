package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that an archive holds for each entry. They are the blob's, unless the attributes {@code ident}, {@code eol} or {@code
 * export-subst} convert it. A converted file is held in memory until the next one is opened.
 */
final class FileContents {
    private static final int MAX_LINK_BYTES = 4096;
    private static final int MAX_CONVERTED_BYTES = 32 << 20;

    /** How many copies of a file its conversion may hold at once, counting the room into which they grow. */
    private static final int COPIES = 8;

    private static final int MAX_KNOWN_SIZES = 1000;

    /** Git leaves a value with a space inside alone, since that comes from another version control system. */
    private static final Pattern IDENT = Pattern.compile("\\$Id(?::(?:[^$\\n][^$\\n ]*+ ?)?)?\\$");

    private static final Pattern FORMAT = Pattern.compile("\\$Format:[^$]*+\\$");

    private final ReadContext read;
    private final Sha commit;

    /** Spares a tree that repeats its files from asking the pack each time. */
    private final Map<ObjectId, Long> knownSizes = new HashMap<>();

    private @Nullable CommitFormat format;
    private long claimed;

    FileContents(ReadContext read, Sha commit) {
        this.read = read;
        this.commit = commit;
    }

    /** Fails with {@code too_large} whenever {@link #open} would. */
    long sizeOf(ArchiveEntry entry) throws IOException {
        if (entry.kind() == ArchiveEntry.Kind.DIRECTORY || isConverted(entry)) {
            return open(entry).getSize();
        }
        long size = storedSize(entry.id());
        if (entry.kind() == ArchiveEntry.Kind.SYMLINK && size > MAX_LINK_BYTES) {
            throw ErrorCode.TOO_LARGE.because("The target of the symbolic link " + new TreePath(entry.name()).text()
                    + " is over 4,096 bytes. Ask for a path that leaves it out.");
        }
        return size;
    }

    ObjectLoader open(ArchiveEntry entry) throws IOException {
        read.memory().giveBack(claimed);
        claimed = 0;
        if (entry.kind() == ArchiveEntry.Kind.DIRECTORY) {
            return new ObjectLoader.SmallObject(Constants.OBJ_BLOB, new byte[0]);
        }
        ObjectLoader blob = read.reader().open(entry.id(), Constants.OBJ_BLOB);
        if (!isConverted(entry) || (!hasKeywords(entry) && LineEnds.leavesAsBinary(entry, blob))) {
            return blob;
        }
        reserve(entry, blob.getSize());
        String text = new String(blob.getCachedBytes(MAX_CONVERTED_BYTES), ISO_8859_1);
        return new ObjectLoader.SmallObject(
                Constants.OBJ_BLOB, convert(entry, text).getBytes(ISO_8859_1));
    }

    private String convert(ArchiveEntry entry, String stored) throws IOException {
        String text = stored;
        if (entry.has("ident")) {
            text = expand(entry, text, IDENT, keyword -> "$Id: " + entry.id().name() + " $");
        }
        text = LineEnds.convert(entry, text);
        if (entry.has("export-subst")) {
            if (format == null) {
                format = new CommitFormat(CommitView.read(read.reader(), commit.objectId()));
            }
            CommitFormat placeholders = format;
            text = expand(
                    entry, text, FORMAT, keyword -> placeholders.expand(keyword, length -> reserve(entry, length)));
        }
        return text;
    }

    private String expand(ArchiveEntry entry, String text, Pattern keywords, UnaryOperator<String> expansion) {
        StringBuilder expanded = new StringBuilder();
        int copied = 0;
        for (Matcher keyword = keywords.matcher(text); keyword.find(); copied = keyword.end()) {
            expanded.append(text, copied, keyword.start()).append(expansion.apply(keyword.group()));
            reserve(entry, (long) expanded.length() + text.length() - keyword.end());
        }
        return expanded.append(text, copied, text.length()).toString();
    }

    /** Makes sure that a file may grow to this size. */
    private void reserve(ArchiveEntry entry, long size) {
        read.checkLimit();
        if (size > MAX_CONVERTED_BYTES) {
            throw ErrorCode.TOO_LARGE.because("Attributes ask to convert " + new TreePath(entry.name()).text()
                    + ", which comes to over 32 MiB. Ask for a path that leaves it out.");
        }
        if (COPIES * size > claimed) {
            read.memory().take(COPIES * size - claimed);
            claimed = COPIES * size;
        }
    }

    private long storedSize(ObjectId blob) throws IOException {
        Long size = knownSizes.get(blob);
        if (size == null) {
            if (knownSizes.size() == MAX_KNOWN_SIZES) {
                knownSizes.clear();
            }
            size = read.reader().getObjectSize(blob, Constants.OBJ_BLOB);
            knownSizes.put(blob, size);
        }
        return size;
    }

    private static boolean isConverted(ArchiveEntry entry) {
        return entry.kind() != ArchiveEntry.Kind.SYMLINK && (hasKeywords(entry) || LineEnds.wantsCrlf(entry));
    }

    private static boolean hasKeywords(ArchiveEntry entry) {
        return entry.has("ident") || entry.has("export-subst");
    }
}
