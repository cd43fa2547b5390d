package dev.holdfast.disk.adopt;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.pack.TypedObjectSet.Link;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Gathers the packs that an adopted member of a pool has in common with the other members.
 *
 * <ol>
 *   <li>Link each pack of the lenders that the member's refs reach wholly.
 *   <li>Cut the borrowed history of the default branch into {@linkplain HistoryCuts slices}. What else the refs borrow is one more slice.
 *   <li>For each slice that is still lacking, link a relative's pack that holds it and that the refs reach wholly. If there is none, write
 *       the slice, for later members to link. The first slice is written as the base pack.
 * </ol>
 *
 * No pack holds an object that the member's refs do not reach. The lenders and the relatives are only read. Not thread-safe.
 */
final class PoolSlicer {
    private final ObjectReader reader;
    private final TypedObjectSet reachable;
    private final StagedPacks packs;
    private final List<TypedObjectSet> slices = new ArrayList<>();

    PoolSlicer(ObjectReader reader, TypedObjectSet reachable, StagedPacks packs) {
        this.reader = reader;
        this.reachable = reachable;
        this.packs = packs;
    }

    void gather(AlternatesChain lenders, List<RelativeReplica> relatives, Optional<ObjectId> defaultTip)
            throws IOException {
        if (lenders.pool().isEmpty()) {
            return;
        }
        linkFromLenders(lenders);
        Map<Path, Consumer<String>> directories = new LinkedHashMap<>();
        relatives.forEach(relative -> directories.put(relative.directory().resolve("objects"), relative.onDamage()));
        List<LinkablePack> ofRelatives = LinkablePack.in(directories, reachable);
        try (ObjectDirectory lent =
                        JGitSetup.objectDirectory(lenders.objectDirectories().get(0));
                ObjectReader lentReader = lent.newReader()) {
            if (defaultTip.isPresent()) {
                for (ObjectId cut : HistoryCuts.of(defaultTip.get(), reader, lentReader)) {
                    addSlice(cut, ofRelatives);
                }
            }
            addOtherBorrowed(lentReader, ofRelatives);
        }
    }

    /** A lender's base pack is left out, because only a relative's bitmaps can be trusted. */
    private void linkFromLenders(AlternatesChain lenders) throws IOException {
        Map<Path, Consumer<String>> directories = new LinkedHashMap<>();
        lenders.objectDirectories().forEach(objects -> directories.put(objects, finding -> {}));
        for (LinkablePack pack : LinkablePack.in(directories, reachable)) {
            if (!pack.isBase() && !packs.holdAll(pack.index().objects())) {
                packs.link(pack);
            }
        }
    }

    private void addSlice(ObjectId cut, List<LinkablePack> ofRelatives) throws IOException {
        TypedObjectSet slice = TypedObjectSet.closure(reader, List.of(cut), this::inSlices);
        List<Link> lacking = packs.lacking(slice);
        if (!lacking.isEmpty() && !linkAny(ofRelatives, lacking)) {
            // A whole slice is packed along its paths, which gives better deltas, and suits members that lack other
            // parts of it.
            if (lacking.size() > slice.size() / 2) {
                packs.writeHistory(cut, slices.isEmpty(), this::inSlices, slice.size());
            } else {
                packs.write(PackKind.REST, lacking);
            }
        }
        slices.add(slice);
    }

    private void addOtherBorrowed(ObjectReader lent, List<LinkablePack> ofRelatives) throws IOException {
        List<Link> lacking =
                IOStream.of(packs.lacking(reachable)).filter(lent::has).collect(Collectors.toList());
        if (!lacking.isEmpty() && !linkAny(ofRelatives, lacking)) {
            packs.write(PackKind.REST, lacking);
        }
    }

    private boolean linkAny(List<LinkablePack> candidates, List<Link> lacking) throws IOException {
        for (LinkablePack pack : candidates) {
            if (lacking.stream().allMatch(pack.index()::contains) && packs.link(pack)) {
                return true;
            }
        }
        return false;
    }

    private boolean inSlices(AnyObjectId object) {
        return slices.stream().anyMatch(slice -> slice.contains(object));
    }
}
