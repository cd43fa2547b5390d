package dev.holdfast.disk.pack;

import dev.holdfast.disk.deltas.ChangedEntries;
import java.io.IOException;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectChecker;
import org.jspecify.annotations.Nullable;

/** A check that collects the objects which a pack's objects refer to, while the pack is parsed. Thread-safe. */
public final class LinkCollector implements IncomingPack.ObjectCheck {
    private final TypedObjectSet links;
    private final @Nullable Supplier<ObjectChecker> forms;
    private final BiConsumer<AnyObjectId, byte[]> entryListener;

    /** For objects that a replica has already accepted. */
    public LinkCollector(TypedObjectSet links) {
        this(links, null, (tree, entries) -> {});
    }

    /**
     * @param forms makes a checker that each object must pass first
     * @param entryListener gets trees, one at a time, without those entries that it has had in the tree's delta base
     */
    public LinkCollector(
            TypedObjectSet links,
            @Nullable Supplier<ObjectChecker> forms,
            BiConsumer<AnyObjectId, byte[]> entryListener) {
        this.links = links;
        this.forms = forms;
        this.entryListener = entryListener;
    }

    @Override
    public void check(AnyObjectId id, int type, byte[] content, byte @Nullable [] checkedBase)
            throws CorruptObjectException {
        if (type == Constants.OBJ_BLOB) {
            return;
        }
        try {
            if (forms != null) {
                forms.get().check(id, type, content);
            }
            collect(
                    id,
                    type,
                    type == Constants.OBJ_TREE && checkedBase != null
                            ? ChangedEntries.of(content, checkedBase)
                            : content);
        } catch (IOException e) {
            // JGit names the object only in the errors that have a type.
            throw e instanceof CorruptObjectException typed && typed.getErrorType() != null
                    ? typed
                    : new CorruptObjectException(
                            "Invalid " + Constants.typeString(type) + " " + id.name() + ": " + e.getMessage(), e);
        }
    }

    private synchronized void collect(AnyObjectId id, int type, byte[] content) throws IOException {
        ObjectLinks.visit(type, content, links::add);
        if (type == Constants.OBJ_TREE) {
            entryListener.accept(id, content);
        }
    }
}
