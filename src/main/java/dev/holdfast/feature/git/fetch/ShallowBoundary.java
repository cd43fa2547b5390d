package dev.holdfast.feature.git.fetch;

import dev.holdfast.feature.git.protocol.RefusedFetch;
import dev.holdfast.feature.git.protocol.VisibleRefs;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.revwalk.RevCommit;

/** Where a client's history ends, before a fetch and after it. A commit is shallow if the client has it without its parents. */
final class ShallowBoundary {
    /** The depth that {@code --unshallow} asks for. */
    private static final int INFINITE = Integer.MAX_VALUE;

    private final FetchWalk walk;
    private final Set<RevCommit> before = new LinkedHashSet<>();
    /** The commits at which the requested history ends. */
    private final Set<RevCommit> ends = new LinkedHashSet<>();
    /** The commits that were shallow before, and whose parents are now requested. */
    private final Set<RevCommit> unshallowed = new LinkedHashSet<>();

    ShallowBoundary(FetchRequest request, FetchWalk walk, VisibleRefs refs) throws IOException {
        this.walk = walk;
        noteShallows(request.shallows());
        if (request.depth() == INFINITE) {
            unshallowed.addAll(before);
        } else if (request.depth() > 0 && request.has("deepen-relative")) {
            endAtDepth(reachableShallows(request.wants(), refs), request.depth() + 1);
        } else if (request.depth() > 0) {
            endAtDepth(walk.commitsOf(request.wants()), request.depth());
        } else if (request.movesBoundary()) {
            endWithRange(request, refs);
        }
    }

    /** The commits that become shallow. */
    List<RevCommit> added() {
        return ends.stream().filter(commit -> !before.contains(commit)).toList();
    }

    /** The commits that are shallow no longer. */
    Set<RevCommit> removed() {
        return unshallowed;
    }

    /** The commits at which every walk must stop, because the client is shallow there before the fetch or after it. */
    List<RevCommit> cuts() {
        return Stream.concat(before.stream(), added().stream()).toList();
    }

    /** Unknown commits are ignored, because a client may be shallow at a commit that it got elsewhere. */
    private void noteShallows(Set<ObjectId> shallows) throws IOException {
        for (ObjectId id : shallows) {
            if (walk.getObjectReader().has(id)) {
                if (!(walk.parseAny(id) instanceof RevCommit commit)) {
                    throw new RefusedFetch("shallow " + id.name() + " not valid: it is not a commit");
                }
                before.add(commit);
            }
        }
    }

    /** A tip has depth 1, and any other commit's depth is counted along its shortest path from a tip. */
    private void endAtDepth(Collection<RevCommit> tips, int depth) throws IOException {
        Set<RevCommit> seen = new HashSet<>(tips);
        List<RevCommit> level = List.copyOf(tips);
        for (int reached = 1; reached < depth && !level.isEmpty(); reached++) {
            List<RevCommit> next = new ArrayList<>();
            for (RevCommit commit : level) {
                unshallow(commit);
                walk.parents(commit).stream().filter(seen::add).forEach(next::add);
            }
            level = next;
        }
        ends.addAll(level);
    }

    /** A wanted commit outside the range does not become shallow. As in Git, its history is sent down to the ends of the range. */
    private void endWithRange(FetchRequest request, VisibleRefs refs) throws IOException {
        List<ObjectId> excluded = new ArrayList<>();
        for (String name : request.excluded()) {
            excluded.add(refs.resolve(name));
        }
        List<RevCommit> tips = walk.commitsOf(request.wants());
        long since = request.since().orElse(0);
        Set<RevCommit> range = new LinkedHashSet<>(CommitRange.list(walk, tips, walk.commitsOf(excluded), since));
        if (range.isEmpty()) {
            throw new RefusedFetch("no commits selected for shallow requests: all are too old, or excluded");
        }
        for (RevCommit commit : range) {
            if (range.containsAll(walk.parents(commit))) {
                unshallow(commit);
            } else {
                ends.add(commit);
            }
        }
    }

    private void unshallow(RevCommit commit) {
        if (before.contains(commit)) {
            unshallowed.add(commit);
        }
    }

    /** {@code --deepen} skips shallow commits that a force-push has dropped. The wants usually reach all others, so they come first. */
    private Set<RevCommit> reachableShallows(Set<ObjectId> wants, VisibleRefs refs) throws IOException {
        Set<RevCommit> found = new LinkedHashSet<>();
        Set<RevCommit> seen = new HashSet<>();
        findShallows(wants, seen, found);
        if (found.size() < before.size()) {
            findShallows(refs.all().map(Ref::getObjectId).toList(), seen, found);
        }
        return found;
    }

    private void findShallows(Collection<ObjectId> tips, Set<RevCommit> seen, Set<RevCommit> found) throws IOException {
        Deque<RevCommit> queue = new ArrayDeque<>();
        walk.commitsOf(tips).stream().filter(seen::add).forEach(queue::add);
        while (!queue.isEmpty() && found.size() < before.size()) {
            RevCommit commit = queue.remove();
            if (before.contains(commit)) {
                found.add(commit);
            }
            walk.parents(commit).stream().filter(seen::add).forEach(queue::add);
        }
    }
}
