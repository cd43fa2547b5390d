package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.util.RawParseUtils;

/**
 * A commit's headers and message as {@code git log} shows them. Git converts the whole commit from the encoding that it names. If that is
 * unknown or does not fit the bytes, Git prints them as they are, which reads as UTF-8. JGit guesses for each field instead.
 */
public final class CommitText {
    /** Only this much of a commit is looked at. It has room for the longest message that the API shows. */
    static final int MAX_BYTES = 2 << 20;

    private static final byte[] ENCODING = Constants.encodeASCII("encoding ");

    private final String text;
    private final boolean cut;
    private final int headersEnd;

    CommitText(byte[] commit) {
        String whole = decode(commit);
        int nul = whole.indexOf('\0');
        cut = nul >= 0 || commit.length == MAX_BYTES;
        text = nul >= 0 ? whole.substring(0, nul) : whole;
        int blankLine = text.indexOf("\n\n");
        headersEnd = blankLine < 0 ? text.length() : blankLine;
    }

    public static CommitText read(ObjectReader reader, AnyObjectId commit) throws IOException {
        return new CommitText(bytes(reader, commit));
    }

    static byte[] bytes(ObjectReader reader, AnyObjectId commit) throws IOException {
        return ObjectStart.of(reader.open(commit, Constants.OBJ_COMMIT), MAX_BYTES);
    }

    /** The first line of each header with this name, without the name. */
    public List<String> headers(String name) {
        List<String> values = new ArrayList<>(1);
        int start = 0;
        while (start < headersEnd) {
            int newline = text.indexOf('\n', start);
            int end = newline < 0 ? text.length() : newline;
            if (text.startsWith(name, start) && text.startsWith(" ", start + name.length())) {
                values.add(text.substring(start + name.length() + 1, end));
            }
            start = end + 1;
        }
        return values;
    }

    String message() {
        return text.substring(Math.min(headersEnd + 2, text.length()));
    }

    /** Whether the commit goes on after {@link #MAX_BYTES}, or after a NUL, where Git stops reading. */
    boolean isCut() {
        return cut;
    }

    private static String decode(byte[] commit) {
        int start = -1;
        for (int line = 0;
                start < 0 && line < commit.length && commit[line] != '\n';
                line = RawParseUtils.nextLF(commit, line)) {
            start = RawParseUtils.match(commit, line, ENCODING);
        }
        if (start < 0) {
            return new String(commit, UTF_8);
        }
        String name = new String(commit, start, RawParseUtils.nextLF(commit, start) - start, ISO_8859_1).strip();
        try {
            // Git knows this spelling, and Java does not.
            Charset charset = name.equalsIgnoreCase("latin-1") ? ISO_8859_1 : Charset.forName(name);
            return charset.newDecoder().decode(ByteBuffer.wrap(commit)).toString();
        } catch (IllegalArgumentException | CharacterCodingException unknownOrWrong) {
            return new String(commit, UTF_8);
        }
    }
}
