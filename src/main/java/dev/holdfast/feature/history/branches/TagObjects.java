package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ObjectStart;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.Arrays;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevObject;
import org.eclipse.jgit.revwalk.RevTag;
import org.eclipse.jgit.util.RawParseUtils;
import org.jspecify.annotations.Nullable;

/** Reads annotated tags in bounded memory, whatever their size and however deeply they nest. */
final class TagObjects {
    /** How much of a large tag is parsed. It is enough for the longest message that the API shows. */
    private static final int MAX_BYTES = 2 << 20;

    private static final int LONGEST_UTF8_CHARACTER = 4;

    private TagObjects() {}

    static RevTag parse(ObjectLoader tag) throws IOException {
        return RevTag.parse(
                tag.isLarge() ? withoutLastCharacter(ObjectStart.of(tag, MAX_BYTES)) : tag.getCachedBytes());
    }

    /** The commit that the tag leads to through any further tags. Null if it leads to a tree or a blob. */
    static @Nullable Sha commitOf(ObjectReader reader, RevTag tag) throws IOException {
        RevObject target = tag.getObject();
        while (target.getType() == Constants.OBJ_TAG) {
            target = parse(reader.open(target, Constants.OBJ_TAG)).getObject();
        }
        return target.getType() == Constants.OBJ_COMMIT ? Sha.of(target) : null;
    }

    /** Null if the tag has no tagger's line, as the oldest tags do not. */
    static CommitView.@Nullable Signature tagger(RevTag tag) {
        return RawParseUtils.tagger(tag.getRawBuffer(), 0) < 0 ? null : CommitView.Signature.of(tag::getTaggerIdent);
    }

    /** Half a UTF-8 character at the end would make JGit read all the text as Latin-1. */
    private static byte[] withoutLastCharacter(byte[] text) {
        int end = text.length - 1;
        while (end > text.length - LONGEST_UTF8_CHARACTER && (text[end] & 0xC0) == 0x80) {
            end--;
        }
        return Arrays.copyOf(text, end);
    }
}
