package dev.holdfast.disk.pack;

import java.io.IOException;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectChecker;
import org.jspecify.annotations.Nullable;

/** An object checker that collects the objects which a pack's objects refer to, while JGit parses the pack. */
public final class LinkCollector extends ObjectChecker {
    private final TypedObjectSet links;
    private final @Nullable ObjectChecker formChecker;

    /** Parsing fails if {@code formChecker} refuses an object. Pass null for objects that a replica has already accepted. */
    public LinkCollector(TypedObjectSet links, @Nullable ObjectChecker formChecker) {
        this.links = links;
        this.formChecker = formChecker;
    }

    @Override
    public void check(@Nullable AnyObjectId id, int type, byte[] raw) throws CorruptObjectException {
        if (formChecker != null) {
            formChecker.check(id, type, raw);
            // Otherwise the checker would keep a list of every tree that has a .gitmodules file.
            formChecker.reset();
        }
        try {
            ObjectLinks.visit(type, raw, links::add);
        } catch (IOException e) {
            throw new CorruptObjectException(e.getMessage(), e);
        }
    }
}
