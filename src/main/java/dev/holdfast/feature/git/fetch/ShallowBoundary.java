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

/** Where a client's history ends, before a fetch and after it. A shallow commit is one that the client has without its parents. */
final class ShallowBoundary {
    /** The depth that {@code --unshallow} asks for. */
    private static final int INFINITE = Integer.MAX_VALUE;

    private final FetchWalk walk;
    private final Set<RevCommit> before = new LinkedHashSet<>();
    /** The commits at which the history that was asked for ends. */
    private final Set<RevCommit> ends = new LinkedHashSet<>();
    /** Those of {@link #before} whose parents were asked for. */
    private final Set<RevCommit> unshallowed = new LinkedHashSet<>();

    private ShallowBoundary(FetchWalk walk) {
        this.walk = walk;
    }

    static ShallowBoundary of(FetchRequest request, FetchWalk walk, VisibleRefs refs) throws IOException {
        ShallowBoundary boundary = new ShallowBoundary(walk);
        boundary.noteShallows(request.shallows());
        if (request.depth() == INFINITE) {
            boundary.unshallowed.addAll(boundary.before);
        } else if (request.depth() > 0 && request.has("deepen-relative")) {
            boundary.endAtDepth(boundary.reachableShallows(request.wants(), refs), request.depth() + 1);
        } else if (request.depth() > 0) {
            boundary.endAtDepth(walk.commitsOf(request.wants()), request.depth());
        } else if (request.movesBoundary()) {
            boundary.endWithRange(request, refs);
        }
        return boundary;
    }

    /** The commits that become shallow. */
    List<RevCommit> added() {
        return ends.stream().filter(commit -> !before.contains(commit)).toList();
    }

    /** The commits that are shallow no longer. */
    Set<RevCommit> removed() {
        return unshallowed;
    }

    /** The commits that no walk may pass: behind them, the client has nothing or is to get nothing. */
    List<RevCommit> cuts() {
        return Stream.concat(before.stream(), added().stream()).toList();
    }

    /** A client may be shallow at a commit that it got elsewhere. */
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

    /** A commit's depth is that of its shortest way from a tip, and a tip's is 1. */
    private void endAtDepth(Collection<RevCommit> tips, int depth) throws IOException {
        Set<RevCommit> seen = new HashSet<>(tips);
        List<RevCommit> level = List.copyOf(tips);
        for (int reached = 1; reached < depth && !level.isEmpty(); reached++) {
            List<RevCommit> next = new ArrayList<>();
            for (RevCommit commit : level) {
                passThrough(commit);
                walk.parents(commit).stream().filter(seen::add).forEach(next::add);
            }
            level = next;
        }
        ends.addAll(level);
    }

    /** A wanted commit outside the range is no end. As from Git, it comes with its history down to the ends of the others. */
    private void endWithRange(FetchRequest request, VisibleRefs refs) throws IOException {
        List<ObjectId> excluded = new ArrayList<>();
        for (String name : request.excluded()) {
            excluded.add(refs.resolve(name));
        }
        Set<RevCommit> range = new LinkedHashSet<>(CommitRange.list(
                walk,
                walk.commitsOf(request.wants()),
                walk.commitsOf(excluded),
                request.since().orElse(0)));
        if (range.isEmpty()) {
            throw new RefusedFetch("no commits selected for shallow requests: all are too old, or excluded");
        }
        for (RevCommit commit : range) {
            if (range.containsAll(walk.parents(commit))) {
                passThrough(commit);
            } else {
                ends.add(commit);
            }
        }
    }

    private void passThrough(RevCommit commit) {
        if (before.contains(commit)) {
            unshallowed.add(commit);
        }
    }

    /** {@code --deepen} leaves alone what a force-push has dropped. The wants are tried first, as they usually reach all. */
    private Set<RevCommit> reachableShallows(Set<ObjectId> wants, VisibleRefs refs) throws IOException {
        Set<RevCommit> found = new LinkedHashSet<>();
        Set<RevCommit> seen = new HashSet<>();
        findShallows(wants, seen, found);
        if (found.size() < before.size()) {
            findShallows(refs.refs().values().stream().map(Ref::getObjectId).toList(), seen, found);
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
