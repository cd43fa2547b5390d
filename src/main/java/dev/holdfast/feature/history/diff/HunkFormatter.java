package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.diff.RawText;
import org.jspecify.annotations.Nullable;

/**
 * Writes one file's hunks. After each {@code @@} it names the function by Git's default rule: the nearest line above the hunk that
 * begins with a letter, {@code _} or {@code $}.
 */
final class HunkFormatter extends DiffFormatter {
    private static final int MAX_FUNCTION_BYTES = 80;

    private final RawText before;
    private String function = "";

    /** The search for a function's name stops at this line, because the lines above were searched for earlier hunks. */
    private int searchedUpTo;

    HunkFormatter(RawText before, int context, OutputStream out) {
        super(out);
        this.before = before;
        setContext(context);
    }

    /** This is overridden because JGit would write the function's name in the platform's encoding. */
    @Override
    protected void writeHunkHeader(int aStart, int aEnd, int bStart, int bEnd, @Nullable String unused)
            throws IOException {
        for (int line = aStart - 1; line >= searchedUpTo; line--) {
            ByteBuffer text = before.getRawString(line).slice();
            if (text.hasRemaining() && beginsName(text.get(0))) {
                function = " " + shorten(text);
                break;
            }
        }
        searchedUpTo = aStart;
        String header = "@@ -" + range(aStart, aEnd) + " +" + range(bStart, bEnd) + " @@" + function + "\n";
        getOutputStream().write(header.getBytes(UTF_8));
    }

    /** Lines count from 1, and an empty range is named by the line before it. */
    private static String range(int start, int end) {
        return switch (end - start) {
            case 0 -> start + ",0";
            case 1 -> Integer.toString(end);
            default -> (start + 1) + "," + (end - start);
        };
    }

    private static boolean beginsName(byte first) {
        return (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '_' || first == '$';
    }

    /** Git cuts the line, drops the white space at its end, and then keeps only as much as is valid UTF-8. */
    private static String shorten(ByteBuffer line) {
        int length = Math.min(line.limit(), MAX_FUNCTION_BYTES);
        while (" \t\r".indexOf(line.get(length - 1)) >= 0) {
            length--;
        }
        CharBuffer valid = CharBuffer.allocate(length);
        UTF_8.newDecoder().decode(line.limit(length), valid, true);
        return valid.flip().toString();
    }
}
