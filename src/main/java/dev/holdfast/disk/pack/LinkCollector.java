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

    /** An object that {@code form} refuses fails the parsing. Objects that are in a replica already need none. */
    public LinkCollector(TypedObjectSet links, @Nullable ObjectChecker form) {
        this.links = links;
        this.form = form;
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
