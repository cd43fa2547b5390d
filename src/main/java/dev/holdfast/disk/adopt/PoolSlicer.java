package dev.holdfast.disk.adopt;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.pack.TypedObjectSet.Link;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Gathers the packs that an adopted member of a pool has in common with the other members.
 *
 * <ol>
 *   <li>Link the packs of the lenders and of the relatives that the member's refs reach wholly.
 *   <li>Write what is still lacking of the default branch's borrowed history, in {@linkplain HistoryCuts slices}.
 *   <li>Write what the tags still lack, then what the other branches do, and last what any other ref or pin does.
 * </ol>
 *
 * A later member can link a pack only if it reaches all of it. That is why there are several: a ref that it lacks costs it only one.
 *
 * <p>No pack holds an object that the member's refs do not reach. The lenders and the relatives are only read. Not thread-safe.
 */
final class PoolSlicer {
    /** How many packs are linked from relatives. Each pack makes reads a little slower. */
    private static final int MAX_LINKED = 12;

    /** A pack of several tags or branches holds at most this fraction of what is lacking beside the default branch. */
    private static final int LACKING_DIVISOR = 4;

    /** A pack that holds less than this fraction of the repository is not worth dividing. */
    private static final int REACHABLE_DIVISOR = 100;

    private final ObjectReader reader;
    private final FoundRefs refs;
    private final TypedObjectSet reachable;
    private final StagedPacks packs;

    /** The whole histories of the commits and refs that have been dealt with. */
    private final TypedObjectSet walked = new TypedObjectSet();

    PoolSlicer(ObjectReader reader, FoundRefs refs, TypedObjectSet reachable, StagedPacks packs) {
        this.reader = reader;
        this.refs = refs;
        this.reachable = reachable;
        this.packs = packs;
    }

    void gather(Alternates lenders, List<PackSource> relatives) throws IOException {
        if (lenders.pool().isEmpty()) {
            return;
        }
        linkFromLenders(lenders);
        linkFromRelatives(relatives);
        try (ObjectDirectory lent = JGitSetup.objectDirectory(lenders.chain().get(0));
                ObjectReader lentReader = lent.newReader()) {
            Optional<ObjectId> defaultTip =
                    refs.defaultBranch().map(branch -> refs.ordinary().get(Constants.R_HEADS + branch));
            if (defaultTip.isPresent()) {
                for (ObjectId cut : HistoryCuts.of(defaultTip.get(), reader, lentReader)) {
                    writeSlice(cut);
                }
            }
            int lacking = lackingBorrowed(reachable, lentReader).size();
            if (lacking > 0) {
                int capacity = Math.max(lacking / LACKING_DIVISOR, reachable.size() / REACHABLE_DIVISOR);
                writeRefs(Constants.R_TAGS, capacity, lentReader);
                writeRefs(Constants.R_HEADS, capacity, lentReader);
                packs.write(PackKind.REST, lackingBorrowed(reachable, lentReader));
            }
        }
    }

    /** A lender's base pack is left out, because only a relative's bitmaps can be trusted. */
    private void linkFromLenders(Alternates lenders) throws IOException {
        List<PackSource> sources = lenders.chain().stream()
                .map(objects -> new PackSource(Alternates.repositoryOf(objects), () -> {}))
                .toList();
        for (LinkablePack pack : LinkablePack.in(sources, reachable)) {
            if (!pack.isBase() && packs.countLacking(pack.index().objects()) > 0) {
                packs.link(pack);
            }
        }
    }

    /** Takes the largest packs first, and passes over those that are mostly duplicates by then. */
    private void linkFromRelatives(List<PackSource> relatives) throws IOException {
        int linked = 0;
        for (LinkablePack pack : LinkablePack.in(relatives, reachable)) {
            if (linked < MAX_LINKED
                    && packs.countLacking(pack.index().objects()) > pack.index().size() / 2
                    && packs.link(pack)) {
                linked++;
            }
        }
    }

    /** The first slice is a whole history, and becomes the base pack unless other packs hold most of it. */
    private void writeSlice(ObjectId cut) throws IOException {
        TypedObjectSet slice = TypedObjectSet.closure(reader, List.of(cut), walked);
        long lacking = packs.countLacking(slice);
        if (lacking > 0) {
            packs.writeHistory(cut, walked.isEmpty() && lacking > slice.size() / 2, walked, slice.size());
        }
        markWalked(slice);
    }

    /**
     * Fills packs of up to {@code capacity} objects with what these refs lack. A ref that lacks more gets a pack to itself. The refs go in
     * the order of their names, which keeps the releases of one line together.
     */
    private void writeRefs(String prefix, int capacity, ObjectReader lent) throws IOException {
        List<Link> pack = new ArrayList<>();
        for (Map.Entry<String, ObjectId> ref : refs.ordinary().entrySet()) {
            if (ref.getKey().startsWith(prefix) && !walked.contains(ref.getValue())) {
                TypedObjectSet added = TypedObjectSet.closure(reader, List.of(ref.getValue()), walked);
                markWalked(added);
                List<Link> lacking = lackingBorrowed(added, lent);
                if (pack.size() + lacking.size() > capacity) {
                    packs.write(PackKind.REST, pack);
                    pack.clear();
                }
                pack.addAll(lacking);
            }
        }
        packs.write(PackKind.REST, pack);
    }

    private List<Link> lackingBorrowed(TypedObjectSet objects, ObjectReader lent) throws IOException {
        return IOStream.of(packs.lacking(objects)).filter(lent::has).collect(Collectors.toList());
    }

    private void markWalked(TypedObjectSet objects) throws IOException {
        for (Link object : objects) {
            walked.add(object, object.type());
        }
    }
}
