package dev.holdfast.feature.history.blame;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Finds the commits that a file's lines come from, for one page. All lines begin with the newest version. Each version hands the lines that
 * its parents have on to them, the first parent first, and is blamed for the rest.
 *
 * <p>Where a line ends up does not depend on any other line. So a page follows only the lines from its own first line on, and gives up
 * those that turn out to lie beyond its last range. Children are visited before their parents, whatever their dates. A version therefore
 * has all its lines when it is visited, and a range never grows once it is found.
 *
 * <p>JGit's {@code BlameGenerator} cannot do this job. Its paths are text, so it loses names that are not UTF-8. It knows only regular
 * files, scores renames otherwise than Git, orders commits by 32-bit dates, and has no bound on its memory or time.
 */
final class BlameWalk {
    /** A span, and at worst a version in the queue that has only this span. */
    private static final int BYTES_PER_SPAN = 200;

    private static final Comparator<Queued> CHILDREN_LAST = Comparator.comparingInt(Queued::level)
            .thenComparingInt(queued -> queued.version().commit())
            .thenComparing(queued -> queued.version().path().octets());

    private final ReadContext read;
    private final History history;
    private final ParentVersions parents;
    private final VersionDiffs diffs;
    private final int limit;
    private final NavigableMap<Queued, List<Span>> queue = new TreeMap<>(CHILDREN_LAST);

    /** The first {@link #limit} of the ranges found so far, by their first lines. */
    private final NavigableMap<Integer, Blamed> found = new TreeMap<>();

    /** Lines, and the version that added them. */
    record Blamed(Span span, FileAtCommit version) {}

    private record Queued(int level, FileAtCommit version) {}

    BlameWalk(ReadContext read, ParentVersions parents, VersionDiffs diffs, int limit) throws IOException {
        this.read = read;
        this.history = read.history();
        this.parents = parents;
        this.diffs = diffs;
        this.limit = limit;
    }

    /** The first ranges of these lines of the file, in order and without gaps. */
    List<Blamed> run(FileAtCommit newest, Span lines) throws IOException {
        enqueue(newest, new ArrayList<>(List.of(lines)));
        while (!queue.isEmpty()) {
            Map.Entry<Queued, List<Span>> next = requireNonNull(queue.pollLastEntry());
            visit(next.getKey().version(), next.getValue());
        }
        return List.copyOf(found.values());
    }

    private void visit(FileAtCommit version, List<Span> spans) throws IOException {
        List<Span> left = spans;
        for (FileAtCommit parent : parents.of(version)) {
            if (parent.blob().equals(version.blob())) {
                enqueue(parent, left);
                return;
            }
            dropBeyondPage(left);
            if (left.isEmpty()) {
                return;
            }
            Span.Split split = Span.split(left, diffs.between(parent, version));
            int cuts = split.inherited().size() + split.added().size() - left.size();
            read.memory().take((long) cuts * BYTES_PER_SPAN);
            enqueue(parent, split.inherited());
            left = split.added();
        }
        for (Span span : Span.joined(left)) {
            found.put(span.start(), new Blamed(span, version));
            if (found.size() > limit) {
                found.pollLastEntry();
            }
        }
    }

    private void dropBeyondPage(List<Span> spans) {
        if (found.size() == limit) {
            int lastStart = found.lastKey();
            spans.removeIf(span -> span.start() > lastStart);
        }
    }

    /** The queue takes the list over. */
    private void enqueue(FileAtCommit version, List<Span> spans) throws IOException {
        if (!spans.isEmpty()) {
            List<Span> waiting = queue.putIfAbsent(new Queued(history.level(version.commit()), version), spans);
            if (waiting != null) {
                waiting.addAll(spans);
            }
        }
    }
}
