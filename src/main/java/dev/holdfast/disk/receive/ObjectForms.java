package dev.holdfast.disk.receive;

import java.util.EnumSet;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectChecker;
import org.eclipse.jgit.lib.ObjectChecker.ErrorType;
import org.eclipse.jgit.util.RawParseUtils;
import org.jspecify.annotations.Nullable;

/**
 * The two standards that an object's form is checked against. A push brings new history, which must be <i>well-formed</i>. An adoption is
 * an administrator's act, and brings history that was accepted elsewhere and cannot be changed. Such history need only be
 * <i>parseable</i>. History that Holdfast has stored is held to neither standard when it is copied or restored: only its links must be
 * readable. The checkers are not thread-safe.
 */
public final class ObjectForms {
    /** The errors that keep Git from reading an object. JGit also always refuses a tree that is cut short or has an unknown mode. */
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
        // Old tools wrote zero-padded modes and invalid identities, and real projects' histories have them.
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

    /** A commit may lack its author. But JGit's walks need some line after the parents, and read it as a parent if it starts with p. */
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
