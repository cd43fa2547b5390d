package dev.holdfast.feature.merging;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.editing.Person;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.util.RawParseUtils;
import org.jspecify.annotations.Nullable;

/**
 * What a rebase or a cherry-pick keeps of a commit: its author, its encoding and its message, byte for byte. Its signature and its other
 * headers are dropped. JGit's builder cannot do this, since it takes text. The strings here hold one character for each byte.
 */
final class CommitCopy {
    private static final int MAX_BYTES = 16 << 20;

    private final ReadContext read;
    private final String author;
    private final @Nullable String encoding;
    private final Charset charset;
    private final String message;

    private CommitCopy(ReadContext read, ObjectId id, byte[] raw) {
        String commit = new String(raw, ISO_8859_1);
        int blankLine = commit.indexOf("\n\n");
        String headers = blankLine < 0 ? commit : commit.substring(0, blankLine);
        this.read = read;
        this.author = header(headers, "author ")
                .orElseThrow(() -> ErrorCode.INVALID_STATE.because(
                        "Commit " + id.name() + " names no author, so it cannot be copied. Use the method squash."));
        this.encoding = header(headers, "encoding ").orElse(null);
        this.charset = charset(raw);
        this.message = blankLine < 0 ? "" : commit.substring(blankLine + 2);
    }

    static CommitCopy of(ReadContext read, ObjectId commit) throws IOException {
        ObjectLoader object = read.reader().open(commit, Constants.OBJ_COMMIT);
        if (object.getSize() > MAX_BYTES) {
            throw ErrorCode.TOO_LARGE.because(
                    "Commit " + commit.name() + " is over 16 MiB, and too large to copy. Use the method squash.");
        }
        return new CommitCopy(read, commit, object.getCachedBytes(MAX_BYTES));
    }

    /**
     * Inserts the copy among the drafts. If the commit's encoding cannot express the new committer or message, the copy is converted to
     * UTF-8.
     *
     * @param newMessage null to keep the message
     */
    ObjectId write(ObjectId tree, ObjectId parent, Person committer, @Nullable String newMessage) throws IOException {
        String person = committer.ident().toExternalString();
        Charset into =
                charset.newEncoder().canEncode(person + (newMessage == null ? "" : newMessage)) ? charset : UTF_8;
        String copy = "tree " + tree.name() + "\nparent " + parent.name()
                + "\nauthor " + converted(author, into)
                + "\ncommitter " + encoded(person, into)
                + (encoding != null && into.equals(charset) ? "\nencoding " + encoding : "")
                + "\n\n" + (newMessage == null ? converted(message, into) : encoded(newMessage, into));
        return read.drafts().insert(Constants.OBJ_COMMIT, copy.getBytes(ISO_8859_1));
    }

    private String converted(String octets, Charset into) {
        return into.equals(charset) ? octets : encoded(new String(octets.getBytes(ISO_8859_1), charset), into);
    }

    private static String encoded(String text, Charset into) {
        return new String(text.getBytes(into), ISO_8859_1);
    }

    private static Optional<String> header(String headers, String name) {
        return Stream.of(headers.split("\n"))
                .filter(line -> line.startsWith(name))
                .findFirst()
                .map(line -> line.substring(name.length()));
    }

    /** Git shows a commit as UTF-8 if its encoding is unknown, or is one in which not even the headers could be written. */
    private static Charset charset(byte[] commit) {
        try {
            Charset named = RawParseUtils.parseEncoding(commit);
            return named.canEncode() && new String("tree <>\n".getBytes(named), US_ASCII).equals("tree <>\n")
                    ? named
                    : UTF_8;
        } catch (IllegalArgumentException unknown) {
            return UTF_8;
        }
    }
}
