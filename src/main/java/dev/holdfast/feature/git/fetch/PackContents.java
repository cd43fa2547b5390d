package dev.holdfast.feature.git.fetch;

import static java.util.function.Predicate.not;

import dev.holdfast.feature.git.protocol.VisibleRefs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.revwalk.BitmapWalker;
import org.eclipse.jgit.revwalk.ObjectWalk;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevObject;
import org.eclipse.jgit.revwalk.RevTag;
import org.eclipse.jgit.transport.FilterSpec;
import org.jspecify.annotations.Nullable;

/** The choice of objects for a fetch's pack. It comes from the bitmaps if the client is not shallow, and otherwise from a walk. */
final class PackContents {
    private final FetchRequest request;
    private final PartialCloneFilter filter;
    private final FetchWalk walk;
    private final PackWriter pack;
    private final ProgressMonitor progress;
    /** The objects that the client asked for, and the targets of those that are tags. No filter applies to them. */
    private final Set<RevObject> named = new LinkedHashSet<>();

    private @Nullable BitmapIndex bitmaps;

    PackContents(FetchRequest request, FetchWalk walk, PackWriter pack, ProgressMonitor progress) {
        this.request = request;
        this.filter = request.filter();
        this.walk = walk;
        this.pack = pack;
        this.progress = progress;
    }

    void select(List<RevCommit> common, ShallowBoundary boundary, List<SparsePatterns> sparse) throws IOException {
        for (ObjectId want : request.wants()) {
            named.addAll(tagChain(want));
        }
        Set<RevCommit> had = new LinkedHashSet<>(common);
        for (RevCommit unshallowed : boundary.removed()) {
            named.addAll(walk.parents(unshallowed));
            had.add(unshallowed);
        }
        List<RevCommit> cuts = boundary.cuts();
        walk.assumeShallow(cuts);
        if (filter.isBySizeAlone()) {
            selectWithJGit(had, !cuts.isEmpty());
        } else {
            List<RevCommit> commits = CommitRange.list(walk, tips(), had, 0);
            markEdges(commits, had, !cuts.isEmpty());
            new FilteredObjects(filter, sparse, walk, pack, progress).add(named, commits);
        }
        if (!had.isEmpty()) {
            // A partial clone may ask for a tree or file of a commit that it has, so such objects are always sent.
            addAbsent(named.stream().filter(not(RevCommit.class::isInstance)).toList());
        }
    }

    /** Adds the annotated tags whose targets are sent. */
    void followTags(VisibleRefs refs) throws IOException {
        List<Ref> tags = refs.startingWith(Constants.R_TAGS)
                .filter(tag -> tag.getPeeledObjectId() != null && !named.contains(tag.getObjectId()))
                .toList();
        if (tags.isEmpty()) {
            return;
        }
        ObjectIdSet base = inCopiedBase();
        for (Ref tag : tags) {
            if (pack.willInclude(tag.getPeeledObjectId()) || base.contains(tag.getPeeledObjectId())) {
                List<RevObject> chain = tagChain(tag.getObjectId());
                addAbsent(chain.subList(0, chain.size() - 1));
            }
        }
    }

    private void selectWithJGit(Set<RevCommit> had, boolean shallow) throws IOException {
        boolean allFiles = filter.blobLimit() == PartialCloneFilter.UNLIMITED;
        if (!allFiles) {
            // JGit sends a file of exactly the limit's size, and Git does not.
            pack.setFilterSpec(FilterSpec.fromFilterLine(
                    filter.blobLimit() == 0 ? "blob:none" : "blob:limit=" + (filter.blobLimit() - 1)));
        }
        // With a limit, the base of a small file's delta may be a large one, which the client would have to fetch.
        pack.setThin(request.has("thin-pack") && (allFiles || filter.blobLimit() == 0));
        bitmaps = shallow ? null : walk.getObjectReader().getBitmapIndex();
        pack.setUseBitmaps(bitmaps != null);
        pack.setUseCachedPacks(allFiles && had.isEmpty());
        Set<RevCommit> edges = had;
        if (bitmaps == null && !had.isEmpty()) {
            edges = markEdges(CommitRange.list(walk, tips(), had, 0), had, shallow);
            // With the edges' parents cut off, JGit's walk finds the same commits whatever it makes of their dates.
            walk.assumeShallow(edges);
        }
        pack.preparePack(progress, walk, named, edges, PackWriter.NONE);
    }

    /** Returns the edges, which are the client's commits next to those that are sent. Their trees and files are marked as not to send. */
    private Set<RevCommit> markEdges(List<RevCommit> commits, Set<RevCommit> had, boolean shallow) throws IOException {
        Set<RevCommit> sent = new HashSet<>(commits);
        Set<RevCommit> parents = new HashSet<>();
        for (RevCommit commit : commits) {
            walk.parents(commit).stream().filter(not(sent::contains)).forEach(parents::add);
        }
        // A shallow client's commits share most files with those that are sent, even if no parent links them.
        if (shallow && !commits.isEmpty()) {
            parents.addAll(had);
        }
        for (RevCommit edge : parents) {
            walk.parseHeaders(edge);
            walk.markUninteresting(edge.getTree());
        }
        Set<RevCommit> edges = new HashSet<>(parents);
        tips().stream().filter(not(sent::contains)).forEach(edges::add);
        return edges;
    }

    private List<RevCommit> tips() {
        Stream<RevObject> commits = named.stream().filter(RevCommit.class::isInstance);
        return commits.map(RevCommit.class::cast).toList();
    }

    /** The objects that are sent by copying the base pack whole. The writer does not list them, and disables its index if there are any. */
    private ObjectIdSet inCopiedBase() throws IOException {
        if (bitmaps == null || !pack.isIndexDisabled()) {
            return id -> false;
        }
        try (ObjectWalk again = new ObjectWalk(walk.getObjectReader())) {
            return new BitmapWalker(again, bitmaps, null).findObjects(request.wants(), null, false)::contains;
        }
    }

    /** The object and, if it is a tag, its target, and so on to the first object that is not a tag. */
    private List<RevObject> tagChain(ObjectId first) throws IOException {
        List<RevObject> chain = new ArrayList<>(List.of(walk.parseAny(first)));
        while (chain.get(chain.size() - 1) instanceof RevTag tag) {
            walk.parseHeaders(tag);
            chain.add(tag.getObject());
            // A chain that has been met before need not be followed again.
            if (named.contains(tag.getObject()) || pack.willInclude(tag.getObject())) {
                break;
            }
        }
        return chain;
    }

    private void addAbsent(List<RevObject> objects) throws IOException {
        for (RevObject object : objects) {
            if (!pack.willInclude(object)) {
                pack.addObject(object);
            }
        }
    }
}
