package dev.holdfast.feature.history.diff.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.List;
import org.eclipse.jgit.diff.Edit;

/**
 * Writes one file's hunks. After each {@code @@} it names the function by Git's default rule: the nearest line above the hunk that
 * begins with a letter, {@code _} or {@code $}. As in Git, and unlike in JGit, the context comes from the new version. That shows when
 * white space is ignored.
 */
public final class HunkFormatter {
    private static final int MAX_FUNCTION_BYTES = 80;
    private static final byte[] NO_LINE_FEED = "\n\\ No newline at end of file\n".getBytes(UTF_8);

    private final TextLines before;
    private final TextLines after;
    private final int context;
    private final OutputStream out;
    private String function = "";

    /** The search for a function's name stops at this line, because the lines above were searched for earlier hunks. */
    private int searchedUpTo;

    public HunkFormatter(TextLines before, TextLines after, int context, OutputStream out) {
        this.before = before;
        this.after = after;
        this.context = context;
        this.out = out;
    }

    /** Edits whose contexts touch share a hunk. */
    public void write(List<Edit> edits) throws IOException {
        int first = 0;
        for (int next = 1; next <= edits.size(); next++) {
            if (next == edits.size() || edits.get(next).getBeginA() - edits.get(next - 1).getEndA() > 2 * context) {
                writeHunk(edits.subList(first, next));
                first = next;
            }
        }
    }

    private void writeHunk(List<Edit> edits) throws IOException {
        Edit first = edits.get(0);
        Edit last = edits.get(edits.size() - 1);
        int above = Math.min(context, first.getBeginA());
        int below = Math.min(context, before.size() - last.getEndA());
        int line = first.getBeginB() - above;
        writeHeader(first.getBeginA() - above, last.getEndA() + below, line, last.getEndB() + below);
        for (Edit edit : edits) {
            writeLines(' ', after, line, edit.getBeginB());
            writeLines('-', before, edit.getBeginA(), edit.getEndA());
            writeLines('+', after, edit.getBeginB(), edit.getEndB());
            line = edit.getEndB();
        }
        writeLines(' ', after, line, line + below);
    }

    private void writeLines(char sign, TextLines text, int from, int to) throws IOException {
        for (int line = from; line < to; line++) {
            out.write(sign);
            text.write(line, out);
            if (!text.hasLineFeed(line)) {
                out.write(NO_LINE_FEED);
            }
        }
    }

    private void writeHeader(int aStart, int aEnd, int bStart, int bEnd) throws IOException {
        for (int line = aStart - 1; line >= searchedUpTo; line--) {
            ByteBuffer text = before.bytes(line).slice();
            if (text.hasRemaining() && beginsName(text.get(0))) {
                function = " " + shorten(text);
                break;
            }
        }
        searchedUpTo = aStart;
        String header = "@@ -" + range(aStart, aEnd) + " +" + range(bStart, bEnd) + " @@" + function + "\n";
        out.write(header.getBytes(UTF_8));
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
