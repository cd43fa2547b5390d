package dev.holdfast.feature.history.search;

import dev.holdfast.platform.errors.Input;
import org.jspecify.annotations.Nullable;

/** What a search looks for. */
public record SearchQuery(String text, boolean regex, boolean ignoreCase) {
    /** This also bounds how deep a pattern's groups nest, and so how deep RE2's parser recurses. */
    private static final int MAX_BYTES = 512;

    static SearchQuery parse(@Nullable String q, boolean regex, boolean ignoreCase) {
        String text = Input.text("q", q, MAX_BYTES);
        if (text.contains("\n")) {
            throw Input.invalid("q", "must not hold a line feed, because each line is searched by itself");
        }
        return new SearchQuery(text, regex, ignoreCase);
    }
}
