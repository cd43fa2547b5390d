package dev.holdfast.notes;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits NDJSON. Each line is an entry, without its line feed, and the last needs none. */
final class LineSplitter implements Splitter {
    private @Nullable Buffer open = Buffer.buffer();
    private long line;

    @Override
    public List<Entry> feed(Buffer chunk) {
        List<Entry> entries = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length(); i++) {
            if (chunk.getByte(i) == '\n') {
                open = Entry.extend(open, chunk, start, i);
                entries.add(close());
                start = i + 1;
            }
        }
        open = Entry.extend(open, chunk, start, chunk.length());
        return entries;
    }

    @Override
    public List<Entry> end() {
        return List.of(close());
    }

    private Entry close() {
        Entry entry = new Entry(new Entry.Place(++line, null), open);
        open = Buffer.buffer();
        return entry;
    }
}
