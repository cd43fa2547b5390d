package dev.holdfast.feature.notes.imports;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Splits a JSON array into its items, however they are spread over lines. It also takes several arrays, as the pages of an export
 * are, and indented objects with no array around them, as jq prints them.
 *
 * <p>It only pairs up brackets and quotes, and leaves the parsing of each entry to Jackson. A streaming parser could not go on after
 * an item that is malformed or too long, so one bad note would cost all that follow.
 */
final class ValueSplitter implements EntrySplitter {
    private static final String SEPARATORS = ", \t\r\n";

    private long line = 1;
    private long items;
    private boolean inArray;

    /** Where the unfinished entry began, or null between entries. */
    private ImportEntry.@Nullable Place place;

    private @Nullable Buffer partial;
    private long depth;
    private boolean inString;
    private boolean escaped;

    @Override
    public List<ImportEntry> feed(Buffer chunk) {
        List<ImportEntry> entries = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length(); i++) {
            byte next = chunk.getByte(i);
            if (place != null && isBetweenValues(next)) {
                entries.add(new ImportEntry(place, ImportEntry.extend(partial, chunk, start, i)));
                place = null;
            }
            if (place == null && beginsAnEntry(next)) {
                place = new ImportEntry.Place(line, ++items);
                partial = Buffer.buffer();
                start = i;
            }
            if (place != null && closesTheEntry(next)) {
                entries.add(new ImportEntry(place, ImportEntry.extend(partial, chunk, start, i + 1)));
                place = null;
            }
            if (next == '\n') {
                line++;
            }
        }
        partial = place == null ? null : ImportEntry.extend(partial, chunk, start, chunk.length());
        return entries;
    }

    @Override
    public List<ImportEntry> end() {
        return feed(Buffer.buffer(" "));
    }

    @Override
    public Optional<Problem> unfinished() {
        if (place != null) {
            return Optional.of(ErrorCode.INVALID_ARGUMENT.because(
                    "Item %d, on line %d, has a quote or a bracket that is never closed, or the file is cut off. Only the notes before it were read."
                            .formatted(items, place.line())));
        }
        return inArray
                ? Optional.of(ErrorCode.INVALID_ARGUMENT.because(
                        "The array has no closing bracket after item " + items + ", so the file may be cut off."))
                : Optional.empty();
    }

    /** Whether the byte lies outside any value. Such a byte ends an entry that has no brackets, such as {@code null}. */
    private boolean isBetweenValues(byte next) {
        return depth == 0 && !inString && (SEPARATORS.indexOf(next) >= 0 || next == ']');
    }

    /** Consumes a byte between entries, and notes whether it opens or closes the array. */
    private boolean beginsAnEntry(byte next) {
        if (next == (inArray ? ']' : '[')) {
            inArray = !inArray;
            return false;
        }
        return SEPARATORS.indexOf(next) < 0;
    }

    /** Consumes a byte of the unfinished entry, and keeps track of strings and brackets. */
    private boolean closesTheEntry(byte next) {
        if (inString) {
            inString = escaped || next != '"';
            escaped = !escaped && next == '\\';
        } else if (next == '"') {
            inString = true;
        } else if (next == '{' || next == '[') {
            depth++;
        } else if (next == '}' || next == ']') {
            depth = Math.max(0, depth - 1);
            return depth == 0;
        }
        return false;
    }
}
