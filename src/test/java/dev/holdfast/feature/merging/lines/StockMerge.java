package dev.holdfast.feature.merging.lines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.harness.Git;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;

/** What stock Git makes of a text: the SHA of the merged blob, and whether it is clean. */
record StockMerge(String blob, boolean clean) {
    static StockMerge of(byte[] content, boolean clean) {
        return new StockMerge(new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, content).name(), clean);
    }

    /** Merges all the texts in one call, as files of the branches {@code ours} and {@code theirs}. */
    static List<StockMerge> ofAll(List<Versions> texts) {
        Git git = Git.init("", "--bare");
        String commits = commit("base", texts, Versions::base)
                + commit("ours", texts, Versions::ours)
                + commit("theirs", texts, Versions::theirs);
        git.pipe(commits.getBytes(ISO_8859_1), "fast-import", "--quiet", "--date-format=now");
        List<String> answer = git.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "ours", "theirs")
                .out()
                .lines()
                .toList();
        Set<String> conflicted = Set.copyOf(answer.subList(1, answer.size()));
        List<String> blobs = git.run("ls-tree", "--object-only", answer.get(0)).lines().toList();
        return IntStream.range(0, texts.size())
                .mapToObj(i -> new StockMerge(blobs.get(i), !conflicted.contains(name(i))))
                .toList();
    }

    private static String commit(String branch, List<Versions> texts, Function<Versions, String> version) {
        StringBuilder commit = new StringBuilder("commit refs/heads/" + branch + "\n")
                .append("committer Test <test@example.invalid> now\ndata 0\n")
                .append(branch.equals("base") ? "" : "from refs/heads/base\n");
        for (int i = 0; i < texts.size(); i++) {
            String text = version.apply(texts.get(i));
            commit.append("M 100644 inline " + name(i) + "\ndata " + text.length() + "\n" + text + "\n");
        }
        return commit.toString();
    }

    /** The names sort as their numbers do. */
    private static String name(int index) {
        return Integer.toString(1_000_000 + index);
    }
}
