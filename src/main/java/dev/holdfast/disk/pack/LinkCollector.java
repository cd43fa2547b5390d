package dev.holdfast.disk.pack;

import java.io.IOException;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectChecker;
import org.jspecify.annotations.Nullable;

/** Gathers what the objects of a pack refer to, as JGit parses it. */
public final class LinkCollector extends ObjectChecker {
    private final TypedObjectSet links;
    private final @Nullable ObjectChecker form;

    /** With {@code checkForm}, a malformed object fails the parsing. */
    public LinkCollector(TypedObjectSet links, boolean checkForm) {
        this.links = links;
        this.form = checkForm ? formChecker() : null;
    }

    /** The rules for the objects that come from outside: by a push, a restore or adoption. Not thread-safe. */
    public static ObjectChecker formChecker() {
        // Old tools wrote these, and real projects' histories have them.
        return new ObjectChecker()
                .setIgnore(ErrorType.ZERO_PADDED_FILEMODE, true)
                .setAllowInvalidPersonIdent(true);
    }

    @Override
    public void check(@Nullable AnyObjectId id, int type, byte[] raw) throws CorruptObjectException {
        if (form != null) {
            form.check(id, type, raw);
            // The checker would keep a list of every tree that has a .gitmodules file.
            form.reset();
        }
        try {
            ObjectLinks.visit(type, raw, links::add);
        } catch (IOException e) {
            throw new CorruptObjectException(e.getMessage(), e);
        }
    }
}
