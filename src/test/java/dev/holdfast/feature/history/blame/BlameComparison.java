package dev.holdfast.feature.history.blame;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares a repository's blames with those of stock Git, which has the same commits. Paths have one character for each byte. */
public record BlameComparison(Repo repo, Git git) {
    /** Only the first line of a range has the fourth field. */
    private static final Pattern RANGE_HEADER = Pattern.compile("([0-9a-f]{40}) (\\d+) (\\d+) (\\d+)");

    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3}|.)");
    private static final String FILENAME = "filename ";

    /** How many lines a file has, and how many of them have Git's commit, path and line number. */
    public record Agreement(int lines, int identicalLines) {
        public boolean identical() {
            return lines == identicalLines;
        }
    }

    record Range(int start, int lines, String commit, String oldPath, int oldStart) {}

    private record Source(String commit, String path, int line) {}

    /** The files and symbolic links of a commit. */
    public List<String> files(String commit) {
        return Stream.of(git.octets("ls-tree", "-r", "-z", commit).split("\0", -1))
                .filter(entry -> entry.startsWith("blob", "100644 ".length()))
                .map(entry -> entry.substring(entry.indexOf('\t') + 1))
                .toList();
    }

    /** Fails unless the ranges cover the file, and each line that differs from Git's blame is where its range says it is. */
    public Agreement compare(String commit, String path) {
        List<Source> ours = byLine(ours(commit, path, 1000));
        List<Source> theirs = byLine(theirs(commit, path));
        assertThat(ours.size()).as("the lines of %s:%s", commit, path).isEqualTo(theirs.size());
        int[] differing = IntStream.range(0, ours.size())
                .filter(line -> !ours.get(line).equals(theirs.get(line)))
                .toArray();
        Map<String, String[]> files = new HashMap<>();
        for (int line : differing) {
            assertThat(text(files, ours.get(line)))
                    .as("line %d of %s:%s, which is blamed on %s", line + 1, commit, path, ours.get(line))
                    .isEqualTo(text(files, new Source(commit, path, line + 1)));
        }
        return new Agreement(ours.size(), ours.size() - differing.length);
    }

    /** Returns the ranges. */
    List<Range> requireIdentical(String commit, String path) {
        List<Range> ours = ours(commit, path, 1000);
        assertThat(ours).as("%s:%s", commit, path).isEqualTo(theirs(commit, path));
        return ours;
    }

    List<Range> ours(String commit, String path, int limit) {
        String query = "/blame?rev=" + commit + "&path=" + new TreePath(path).encoded() + "&limit=" + limit;
        return repo.node().api().list(repo.path(query)).stream()
                .map(BlameComparison::range)
                .toList();
    }

    List<Range> theirs(String commit, String path) {
        List<Range> ranges = new ArrayList<>();
        MatchResult header = null;
        for (String line :
                git.octets("blame", "--line-porcelain", commit, "--", path).split("\n", -1)) {
            Matcher matcher = RANGE_HEADER.matcher(line);
            if (matcher.matches()) {
                header = matcher;
            } else if (header != null && line.startsWith(FILENAME)) {
                ranges.add(new Range(
                        Integer.parseInt(header.group(3)),
                        Integer.parseInt(header.group(4)),
                        header.group(1),
                        unquote(line.substring(FILENAME.length())),
                        Integer.parseInt(header.group(2))));
                header = null;
            }
        }
        return ranges;
    }

    private static Range range(Map<String, Object> item) {
        String oldPath = URLDecoder.decode((String) item.get("encoded_old_path"), ISO_8859_1);
        assertThat(item).containsEntry("old_path", new TreePath(oldPath).text());
        String commit = (String) ((Map<?, ?>) item.get("commit")).get("sha");
        return new Range(
                (int) item.get("start"), (int) item.get("lines"), commit, oldPath, (int) item.get("old_start"));
    }

    private static List<Source> byLine(List<Range> ranges) {
        List<Source> lines = new ArrayList<>();
        for (Range range : ranges) {
            assertThat(range.start()).isEqualTo(lines.size() + 1);
            IntStream.range(0, range.lines())
                    .forEach(line -> lines.add(new Source(range.commit(), range.oldPath(), range.oldStart() + line)));
        }
        return lines;
    }

    private String text(Map<String, String[]> files, Source source) {
        String[] lines = files.computeIfAbsent(
                source.commit() + ":" + source.path(),
                file -> git.octets("cat-file", "blob", file).split("(?<=\n)", -1));
        return lines[source.line() - 1];
    }

    private static String unquote(String name) {
        if (!name.startsWith("\"")) {
            return name;
        }
        return ESCAPE.matcher(name.substring(1, name.length() - 1))
                .replaceAll(escape -> Matcher.quoteReplacement(escape.group().translateEscapes()));
    }
}
