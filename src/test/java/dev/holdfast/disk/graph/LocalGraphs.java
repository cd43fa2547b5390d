package dev.holdfast.disk.graph;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.harness.Git;
import dev.holdfast.platform.limits.MemoryBudget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphWriter;
import org.eclipse.jgit.internal.storage.commitgraph.GraphCommits;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;

/** Makes graphs and histories of a bare repository in this process, and compares them with what stock Git says of it. */
final class LocalGraphs implements AutoCloseable {
    final MemoryBudget budget = new MemoryBudget(256 << 20);
    final CommitCache cache = new CommitCache(budget);
    final ObjectReader reader;
    int objectsRead;

    private final Git git;
    private final ObjectDirectory objects;

    LocalGraphs(Git git) throws IOException {
        JGitSetup.install();
        this.git = git;
        this.objects = JGitSetup.objectDirectory(git.directory().resolve("objects"));
        ObjectReader uncounted = objects.newReader();
        this.reader = new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return uncounted;
            }

            @Override
            public ObjectLoader open(AnyObjectId id, int type) throws IOException {
                objectsRead++;
                return super.open(id, type);
            }
        };
    }

    Optional<StoredGraph> graph(ObjectId tip, Optional<StoredGraph> earlier) throws IOException {
        return Optional.of(
                StoredGraph.parse(GraphWriter.write(reader, tip, earlier)).orElseThrow());
    }

    /** A history with an empty cache. */
    History open(Optional<StoredGraph> graph) {
        return open(graph, cache.newSection());
    }

    History open(Optional<StoredGraph> graph, CommitCache.Section section) {
        return new History(reader, graph, section, budget.claim(), () -> {});
    }

    /** A history from each source: no graph, a graph of a part, an earlier release's graph, graphs built on those, and a filled cache. */
    List<History> inEveryWay(ObjectId older, ObjectId tip) throws IOException {
        Optional<StoredGraph> part = graph(older, Optional.empty());
        Optional<StoredGraph> uncorrected = Optional.of(uncorrected(tip));
        CommitCache.Section shared = cache.newSection();
        return List.of(
                open(Optional.empty()),
                open(part, shared),
                open(graph(tip, part), shared),
                open(uncorrected),
                open(graph(tip, uncorrected)),
                open(part, shared));
    }

    void assertCommitsMatchGit(List<History> histories) throws IOException {
        Map<String, Integer> levels = new HashMap<>();
        List<List<String>> commits = git.run("log", "--all", "--topo-order", "--reverse", "--format=%H %T %P")
                .lines()
                .map(line -> List.of(line.split(" ", 0)))
                .toList();
        for (List<String> fields : commits) {
            List<String> parents = fields.subList(2, fields.size());
            levels.put(
                    fields.get(0),
                    1 + parents.stream().mapToInt(levels::get).max().orElse(0));
        }
        for (History history : histories) {
            for (int newest = commits.size() - 1; newest >= 0; newest--) {
                List<String> fields = commits.get(newest);
                ObjectId id = ObjectId.fromString(fields.get(0));
                int commit = history.commit(id);
                List<String> found = new ArrayList<>(
                        List.of(history.id(commit).name(), history.tree(commit).name()));
                IntStream.of(history.parents(commit))
                        .forEach(parent -> found.add(history.id(parent).name()));
                assertThat(found).isEqualTo(fields);
                assertThat(history.level(commit)).as("level of %s", id).isEqualTo(levels.get(id.name()));
                assertThat(history.date(commit))
                        .as("date of %s", id)
                        .isEqualTo(CommitDates.of(reader.open(id).getBytes()));
            }
        }
    }

    void assertFiltersHideNoChange(List<History> histories) throws IOException {
        String log = git.octets(
                "log", "--all", "-z", "--name-only", "--no-renames", "--diff-merges=first-parent", "--format=%x01%H");
        List<String> checked = new ArrayList<>();
        for (String entry : log.substring(1).split("\1", 0)) {
            ObjectId id = ObjectId.fromString(entry.substring(0, 40));
            List<String> paths = Stream.of(
                            entry.substring(41).replaceFirst("^\n", "").split("\0", 0))
                    .flatMap(file -> IntStream.rangeClosed(1, file.length())
                            .filter(end -> end == file.length() || file.charAt(end) == '/')
                            .mapToObj(end -> file.substring(0, end)))
                    .distinct()
                    .toList();
            for (History history : histories) {
                for (String path : paths) {
                    assertThat(history.mayChange(history.commit(id), path.getBytes(ISO_8859_1)))
                            .as("%s changes %s", id, path)
                            .isTrue();
                }
            }
            checked.addAll(paths);
        }
        assertThat(checked).isNotEmpty();
    }

    void assertMergeBasesMatchGit(List<History> histories, ObjectId one, ObjectId other) throws IOException {
        List<String> expected = git.attempt("merge-base", "--all", one.name(), other.name())
                .out()
                .lines()
                .toList();
        for (History history : histories) {
            assertThat(MergeBases.of(history, history.commit(one), history.commit(other)))
                    .as("bases of %s and %s", one.name(), other.name())
                    .map(base -> history.id(base).name())
                    .isEqualTo(expected);
        }
    }

    private StoredGraph uncorrected(ObjectId tip) throws IOException {
        try (RevWalk walk = new RevWalk(reader)) {
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            new CommitGraphWriter(GraphCommits.fromWalk(NullProgressMonitor.INSTANCE, Set.of(tip), walk), true)
                    .write(NullProgressMonitor.INSTANCE, file);
            return StoredGraph.parse(file.toByteArray()).orElseThrow();
        }
    }

    @Override
    public void close() {
        reader.close();
        objects.close();
    }
}
