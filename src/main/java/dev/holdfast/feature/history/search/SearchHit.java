package dev.holdfast.feature.history.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.TreePath;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** A line that a search found, as the API shows it. */
public record SearchHit(
        @Schema(description = TreePath.TEXT) String path,
        @Schema(description = TreePath.ENCODED) String encodedPath,
        @Schema(description = "The line's number, from 1.") long line,

        @Schema(description = "The line without its line feed. " + TreePath.TEXT)
        String text,

        @Schema(description = "Whether the text was cut, because the line is over 1,000 bytes.")
        boolean truncated) {
    private static final int MAX_TEXT_BYTES = 1000;
    private static final int MAX_CONTINUATION_BYTES = 3;

    static SearchHit of(TreePath path, long line, byte[] bytes, int start, int end) {
        int cut = Math.min(end, start + MAX_TEXT_BYTES);
        // A cut must not split a character.
        for (int i = 0; i < MAX_CONTINUATION_BYTES && cut < end && (bytes[cut] & 0xc0) == 0x80; i++) {
            cut--;
        }
        return new SearchHit(
                path.text(), path.encoded(), line, new String(bytes, start, cut - start, UTF_8), cut < end);
    }

    int characters() {
        return path.length() + encodedPath.length() + text.length();
    }
}
