package dev.holdfast.disk.graph;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/**
 * A replica's commits, for one piece of work. A commit is known by a small number, so a walk can keep its marks in a {@code BitSet}. The
 * numbers mean nothing to another instance. Not thread-safe.
 */
public final class History {
    private final ObjectReader reader;
    private final Runnable limit;
    private final Map<ObjectId, Integer> numbers = new HashMap<>();
    private final List<ObjectId> ids = new ArrayList<>();
    private final Map<Integer, Parsed> parsed = new HashMap<>();
    private final Map<Integer, Integer> levels = new HashMap<>();

    @SuppressWarnings("ArrayRecordComponent")
    private record Parsed(ObjectId tree, int[] parents, long date) {}

    /** {@code limit} is run now and then, and throws to stop the work. */
    public History(ObjectReader reader, Runnable limit) {
        this.reader = reader;
        this.limit = limit;
    }

    /** The number of a commit that is in the replica. */
    public int commit(AnyObjectId id) {
        return numbers.computeIfAbsent(id.copy(), absent -> {
            ids.add(absent);
            return ids.size() - 1;
        });
    }

    public ObjectId id(int commit) {
        return ids.get(commit);
    }

    public ObjectId tree(int commit) throws IOException {
        return parse(commit).tree();
    }

    /** The caller must not change the array. */
    public int[] parents(int commit) throws IOException {
        limit.run();
        return parse(commit).parents();
    }

    /** The committer's date as {@link CommitDates} reads it, so compare it unsigned. */
    public long date(int commit) throws IOException {
        return parse(commit).date();
    }

    /** 1 for a commit without parents, and otherwise one more than its highest parent. Unlike a date, it is never skewed. */
    public int level(int commit) throws IOException {
        Deque<Integer> path = new ArrayDeque<>(List.of(commit));
        while (!levels.containsKey(commit)) {
            int[] parents = parents(path.element());
            OptionalInt unknown = IntStream.of(parents)
                    .filter(parent -> !levels.containsKey(parent))
                    .findFirst();
            if (unknown.isPresent()) {
                path.push(unknown.getAsInt());
            } else {
                levels.put(
                        path.pop(),
                        1 + IntStream.of(parents).map(levels::get).max().orElse(0));
            }
        }
        return requireNonNull(levels.get(commit));
    }

    /**
     * False if the commit certainly has the same file or directory at this path as its first parent, or as the empty tree if it has no
     * parent. True if it may differ. The path is not empty, and has no slash at either end.
     */
    public boolean mayChange(int commit, byte[] path) throws IOException {
        return true;
    }

    private Parsed parse(int commit) throws IOException {
        Parsed known = parsed.get(commit);
        if (known == null) {
            try (RevWalk walk = new RevWalk(reader)) {
                RevCommit object = walk.parseCommit(id(commit));
                known = new Parsed(
                        object.getTree().copy(),
                        Stream.of(object.getParents()).mapToInt(this::commit).toArray(),
                        CommitDates.of(object.getRawBuffer()));
            }
            parsed.put(commit, known);
        }
        return known;
    }
}
