package dev.holdfast.disk.pack;

import java.util.EnumSet;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectChecker;
import org.eclipse.jgit.lib.ObjectChecker.ErrorType;
import org.eclipse.jgit.util.RawParseUtils;
import org.jspecify.annotations.Nullable;

/**
 * The two standards for the form of an object. A push brings new history, which must be well-formed. A restore or an adoption is
 * an administrator's, and brings history that was accepted before and cannot be changed, so that need only be parseable. The
 * checkers are not thread-safe.
 */
public final class ObjectForms {
    /** Git cannot read an object with one of these. JGit always refuses a tree that is cut short or has an unknown mode. */
    private static final EnumSet<ErrorType> UNPARSEABLE = EnumSet.of(
            ErrorType.UNKNOWN_TYPE,
            ErrorType.EMPTY_NAME,
            ErrorType.MISSING_TREE,
            ErrorType.BAD_TREE_SHA1,
            ErrorType.BAD_PARENT_SHA1,
            ErrorType.MISSING_OBJECT,
            ErrorType.BAD_OBJECT_SHA1,
            ErrorType.MISSING_TYPE_ENTRY,
            ErrorType.MISSING_TAG_ENTRY);

    private ObjectForms() {}

    public static ObjectChecker wellFormed() {
        // Old tools wrote these, and real projects' histories have them.
        return new ObjectChecker()
                .setIgnore(ErrorType.ZERO_PADDED_FILEMODE, true)
                .setAllowInvalidPersonIdent(true);
    }

    public static ObjectChecker parseable() {
        ObjectChecker checker = new ObjectChecker() {
            @Override
            public void checkCommit(@Nullable AnyObjectId id, byte[] raw) throws CorruptObjectException {
                super.checkCommit(id, raw);
                requireEndOfParents(raw);
            }
        };
        return checker.setIgnore(EnumSet.complementOf(UNPARSEABLE)).setAllowInvalidPersonIdent(true);
    }

    /** A commit may lack its author. But JGit's walks need a line in that place, and take any that begins with p for a parent. */
    private static void requireEndOfParents(byte[] commit) throws CorruptObjectException {
        int line = RawParseUtils.nextLF(commit, 0);
        while (RawParseUtils.match(commit, line, ObjectChecker.parent) >= 0) {
            line = RawParseUtils.nextLF(commit, line);
        }
        if (line == commit.length || commit[line] == 'p') {
            throw new CorruptObjectException("a commit is cut short or has an invalid parent");
        }
    }
}
