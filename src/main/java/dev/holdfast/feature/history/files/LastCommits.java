package dev.holdfast.feature.history.files;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.graph.HashedPath;
import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.FileEquality;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Finds what {@code git log -1 <commit> -- <path>} prints, for many paths in one walk.
 *
 * <p>Git passes from a commit to the first of its parents that has the same files at the path, and prints the commit that has no such
 * parent. So each path follows a single line of commits, which no date can change. The paths that are at the same commit move together,
 * and share the trees that are read. The newest commit goes first only so that lines which have parted meet again.
 */
final class LastCommits {
    private static final Comparator<Stop> NEWEST_FIRST =
            Comparator.comparing(Stop::date, Long::compareUnsigned).reversed().thenComparingInt(Stop::commit);

    private final ReadContext read;
    private final History history;
    private final DirectoryCache lookup;
    private final TreeMap<Stop, List<Search>> queue = new TreeMap<>(NEWEST_FIRST);
    private final Map<TreePath, ObjectId> found = new HashMap<>();

    /** One look at a commit's filter can rule this out, and with it all the paths. Null for the root. */
    private final @Nullable HashedPath scope;

    private record Stop(int commit, long date) {}

    /** One path on its way through the history. */
    private static final class Search {
        final TreePath path;
        final HashedPath hashed;
        final DirectoryCache.Node node;

        /** What the commits on the way have at the path. */
        Trees.@Nullable Entry entry;

        Search(TreePath path, DirectoryCache.Node node) {
            this.path = path;
            this.hashed = new HashedPath(path.bytes());
            this.node = node;
        }
    }

    private LastCommits(ReadContext read, TreePath scope) throws IOException {
        this.read = read;
        this.history = read.history();
        this.lookup = new DirectoryCache(read);
        this.scope = scope.isRoot() ? null : new HashedPath(scope.bytes());
    }

    /** The last commit of each path. They all lie at or below {@code scope}. A directory that has never held a file has none. */
    static Map<TreePath, ObjectId> find(ReadContext read, int commit, TreePath scope, List<TreePath> paths)
            throws IOException {
        return new LastCommits(read, scope).walk(commit, paths);
    }

    private Map<TreePath, ObjectId> walk(int start, List<TreePath> paths) throws IOException {
        List<Search> searches = new ArrayList<>();
        for (TreePath path : paths) {
            searches.add(new Search(path, lookup.add(path)));
        }
        for (Search search : searches) {
            search.entry = lookup.find(history.tree(start), search.node);
        }
        moveTo(start, searches);
        while (!queue.isEmpty()) {
            Map.Entry<Stop, List<Search>> next = requireNonNull(queue.pollFirstEntry());
            visit(next.getKey().commit(), next.getValue());
        }
        return found;
    }

    private void visit(int commit, List<Search> searches) throws IOException {
        int[] parents = history.parents(commit);
        if (parents.length > 0 && scope != null && !history.mayChange(commit, scope)) {
            moveTo(parents[0], searches);
            return;
        }
        List<Search> left = searches;
        for (int i = 0; i < parents.length && !left.isEmpty(); i++) {
            read.checkLimit();
            List<Search> same = new ArrayList<>(left.size());
            List<Search> different = new ArrayList<>();
            for (Search search : left) {
                boolean ruledOut = i == 0 && !history.mayChange(commit, search.hashed);
                (ruledOut || isSameIn(parents[i], search) ? same : different).add(search);
            }
            moveTo(parents[i], same);
            left = different;
        }
        for (Search search : left) {
            if (parents.length > 0 || !FileEquality.holds(read, search.entry, null)) {
                found.put(search.path, history.id(commit));
            }
        }
    }

    private boolean isSameIn(int parent, Search search) throws IOException {
        Trees.Entry older = lookup.find(history.tree(parent), search.node);
        if (!FileEquality.holds(read, search.entry, older)) {
            return false;
        }
        search.entry = older;
        return true;
    }

    private void moveTo(int commit, List<Search> searches) throws IOException {
        if (!searches.isEmpty()) {
            List<Search> waiting = queue.putIfAbsent(new Stop(commit, history.date(commit)), searches);
            if (waiting != null) {
                waiting.addAll(searches);
            }
        }
    }
}
