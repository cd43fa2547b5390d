package dev.holdfast.notes;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts a stream of chunks into numbered lines. It holds one line at most, and nothing of a line that is too long. */
final class Lines {
    static final int MAX_BYTES = 4 << 20;

    private @Nullable Buffer open = Buffer.buffer();
    private long number;

    /** A line without its line feed. {@code bytes} is null if there were more than {@link #MAX_BYTES}. */
    record Line(long number, @Nullable Buffer bytes) {}

    /** The lines that this chunk completes. */
    List<Line> feed(Buffer chunk) {
        List<Line> lines = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length(); i++) {
            if (chunk.getByte(i) == '\n') {
                append(chunk, start, i);
                lines.add(end());
                start = i + 1;
            }
        }
        append(chunk, start, chunk.length());
        return lines;
    }

    /** Ends the open line, which at the end of the stream needs no line feed. */
    Line end() {
        Line line = new Line(++number, open);
        open = Buffer.buffer();
        return line;
    }

    private void append(Buffer chunk, int from, int to) {
        open = open == null || open.length() + to - from > MAX_BYTES ? null : open.appendBuffer(chunk, from, to - from);
    }
}
