package dev.holdfast.feature.notes.imports;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.platform.errors.Problem;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The splitter for a whole import. It detects the format from the first bytes, and passes the stream to the splitter for it. */
final class ImportFile implements EntrySplitter {
    /** The start of a file of JSON values: an optional byte order mark, white space, and then {@code [} or a brace that ends its line. */
    private static final Pattern VALUES = Pattern.compile("((?:\\xEF\\xBB\\xBF)?)\\s*+(?:\\[|\\{[ \\t\\r]*+\\n)");

    private static final int MAX_HEAD = 4096;

    private final Buffer head = Buffer.buffer();
    private @Nullable EntrySplitter splitter;

    @Override
    public List<ImportEntry> feed(Buffer chunk) {
        if (splitter != null) {
            return splitter.feed(chunk);
        }
        Matcher values = VALUES.matcher(head.appendBuffer(chunk).toString(ISO_8859_1));
        if (values.lookingAt()) {
            return begin(new ValueSplitter(), values.end(1));
        }
        return values.hitEnd() && head.length() < MAX_HEAD ? List.of() : begin(new LineSplitter(), 0);
    }

    @Override
    public List<ImportEntry> end() {
        List<ImportEntry> entries = new ArrayList<>(splitter == null ? begin(new LineSplitter(), 0) : List.of());
        entries.addAll(Objects.requireNonNull(splitter).end());
        return entries;
    }

    @Override
    public Optional<Problem> unfinished() {
        return Optional.ofNullable(splitter).flatMap(EntrySplitter::unfinished);
    }

    private List<ImportEntry> begin(EntrySplitter chosen, int from) {
        splitter = chosen;
        return chosen.feed(head.slice(from, head.length()));
    }
}
