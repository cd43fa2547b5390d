package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.disk.pack.TypedObjectSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Makes the {@link PackOutline}s of some packs during the walk by which housekeeping proves them, so that no fork need read those packs.
 * Not thread-safe.
 */
public final class OutlineRecorder {
    /** Each fork reads all outlines. One with more entries is most likely that of a pack of pins, which no fork reaches. */
    private static final int MAX_ENTRIES = 100_000;

    private final ReachedBase base;
    private final TypedObjectSet walked = new TypedObjectSet();
    private final List<Recorded> packs;

    private record Recorded(CheckedIndex index, TypedObjectSet links) {}

    public OutlineRecorder(Optional<CheckedIndex> base, List<CheckedIndex> packs) {
        this.base = base.map(ReachedBase::of).orElse(ReachedBase.NONE);
        this.packs = packs.stream()
                .map(index -> new Recorded(index, new TypedObjectSet()))
                .toList();
    }

    /** Blocks. Walks all that the roots reach outside the base. Fails if an object is missing. */
    public void walk(ObjectReader reader, Collection<ObjectId> roots) throws IOException {
        walked.extend(reader, roots, base.objects(), this::recordLinksOf);
    }

    /** Blocks. Leaves the outlines in the replica's directory, in place of those of the run before. */
    public void save(Path replica) throws IOException {
        Map<PackOutline.Key, PackOutline> outlines = new HashMap<>();
        for (Recorded pack : packs) {
            // An object that the walk did not read may have exits that nobody has seen.
            if (IOStream.of(pack.index().objects()).allMatch(id -> walked.contains(id) || base.contains(id))) {
                PackOutline outline = PackOutline.of(pack.index(), pack.links(), base);
                if (outline.roots().size() + outline.exits().size() <= MAX_ENTRIES) {
                    outlines.put(PackOutline.Key.of(pack.index(), base), outline);
                }
            }
        }
        OutlineFile.write(replica, outlines);
    }

    private ObjectLinks.Visitor recordLinksOf(AnyObjectId object) {
        List<Recorded> holders =
                packs.stream().filter(pack -> pack.index().contains(object)).toList();
        return (link, type) -> {
            if (walked.contains(link) || base.isTip(link)) {
                for (Recorded pack : holders) {
                    pack.links().add(link, type);
                }
            }
        };
    }
}
