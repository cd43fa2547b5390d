package dev.holdfast.feature.git.fetch;

import dev.holdfast.feature.git.protocol.VisibleRefs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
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

/** Chooses the objects of a fetch's pack: from the bitmaps if the client's history is whole, and otherwise by a walk. */
final class PackContents {
    private final FetchRequest request;
    private final PartialCloneFilter filter;
    private final FetchWalk walk;
    private final PackWriter pack;
    private final ProgressMonitor progress;
    /** What the client asked for, with all that its tags lead to. No filter applies to these. */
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
            // A partial clone may lack what its commits lead to.
            addAbsent(named.stream()
                    .filter(object -> !(object instanceof RevCommit))
                    .toList());
        }
    }

    /** Adds the annotated tags of what is sent. */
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
            // With no parents behind the edges, JGit's walk gives the same commits in whatever order it takes them.
            walk.assumeShallow(edges);
        }
        pack.preparePack(progress, walk, named, edges, PackWriter.NONE);
    }

    /** Gives the client's commits that border on those that are sent, and marks their trees and files as not to be sent. */
    private Set<RevCommit> markEdges(List<RevCommit> commits, Set<RevCommit> had, boolean shallow) throws IOException {
        Set<RevCommit> sent = new HashSet<>(commits);
        Set<RevCommit> parents = new HashSet<>();
        for (RevCommit commit : commits) {
            walk.parents(commit).stream()
                    .filter(parent -> !sent.contains(parent))
                    .forEach(parents::add);
        }
        // In a shallow history, no parent need link what is sent to the commits that share most of its files.
        if (shallow && !commits.isEmpty()) {
            parents.addAll(had);
        }
        for (RevCommit edge : parents) {
            walk.parseHeaders(edge);
            walk.markUninteresting(edge.getTree());
        }
        Set<RevCommit> edges = new HashSet<>(parents);
        tips().stream().filter(tip -> !sent.contains(tip)).forEach(edges::add);
        return edges;
    }

    private List<RevCommit> tips() {
        return named.stream()
                .filter(RevCommit.class::isInstance)
                .map(RevCommit.class::cast)
                .toList();
    }

    /** The writer does not list the objects of a base that it copies whole. It shows that it will by giving up its index. */
    private ObjectIdSet inCopiedBase() throws IOException {
        if (bitmaps == null || !pack.isIndexDisabled()) {
            return id -> false;
        }
        try (ObjectWalk again = new ObjectWalk(walk.getObjectReader())) {
            return new BitmapWalker(again, bitmaps, null).findObjects(request.wants(), null, false)::contains;
        }
    }

    /** The object and, if it is a tag, each that follows until one is not. */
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

    private void addAbsent(Collection<RevObject> objects) throws IOException {
        for (RevObject object : objects) {
            if (!pack.willInclude(object)) {
                pack.addObject(object);
            }
        }
    }
}
