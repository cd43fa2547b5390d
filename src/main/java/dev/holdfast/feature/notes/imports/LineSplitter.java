package dev.holdfast.feature.notes.imports;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits NDJSON. Each line is an entry, without its line feed, and the last needs none. */
final class LineSplitter implements EntrySplitter {
    private @Nullable Buffer open = Buffer.buffer();
    private long line;

    @Override
    public List<ImportEntry> feed(Buffer chunk) {
        List<ImportEntry> entries = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length(); i++) {
            if (chunk.getByte(i) == '\n') {
                open = ImportEntry.extend(open, chunk, start, i);
                entries.add(close());
                start = i + 1;
            }
        }
        open = ImportEntry.extend(open, chunk, start, chunk.length());
        return entries;
    }

    @Override
    public List<ImportEntry> end() {
        return List.of(close());
    }

    private ImportEntry close() {
        ImportEntry entry = new ImportEntry(new ImportEntry.Place(++line, null), open);
        open = Buffer.buffer();
        return entry;
    }
}
