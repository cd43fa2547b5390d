package dev.holdfast.feature.notes.imports;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits NDJSON. Each line is an entry, without its line feed. The last line needs no line feed. */
final class LineSplitter implements EntrySplitter {
    private @Nullable Buffer partial = Buffer.buffer();
    private long line;

    @Override
    public List<ImportEntry> feed(Buffer chunk) {
        List<ImportEntry> entries = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length(); i++) {
            if (chunk.getByte(i) == '\n') {
                partial = ImportEntry.extend(partial, chunk, start, i);
                entries.add(close());
                start = i + 1;
            }
        }
        partial = ImportEntry.extend(partial, chunk, start, chunk.length());
        return entries;
    }

    @Override
    public List<ImportEntry> end() {
        return List.of(close());
    }

    private ImportEntry close() {
        ImportEntry entry = new ImportEntry(new ImportEntry.Place(++line, null), partial);
        partial = Buffer.buffer();
        return entry;
    }
}
