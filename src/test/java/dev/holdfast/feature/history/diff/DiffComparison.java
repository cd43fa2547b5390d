package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Compares a repository's diffs with those of stock Git, which has the same commits. */
public record DiffComparison(Repo repo, Git git) {
    /** Every line of a hunk begins with one of these. A {@code ---} or {@code +++} line does too, and is covered by applying. */
    private static final Pattern IN_HUNK = Pattern.compile("[-+ @\\\\]");

    public enum Outcome {
        IDENTICAL,
        /** The same files with the same headers. */
        OTHER_HUNKS,
        OTHER_RENAMES
    }

    /** Fails if a diff that is not Git's does not lead to the same tree, or differs in a header for another reason than a rename. */
    public Outcome compare(String from, String to) {
        byte[] ours = ours(from, to);
        byte[] theirs = theirs(from, to);
        if (Arrays.equals(ours, theirs)) {
            return Outcome.IDENTICAL;
        }
        requireApplies(ours, from, to);
        if (headers(ours).equals(headers(theirs))) {
            return Outcome.OTHER_HUNKS;
        }
        assertThat(renames(ours)).as("the renames of %s..%s", from, to).isNotEqualTo(renames(theirs));
        return Outcome.OTHER_RENAMES;
    }

    void requireIdentical(String from, String to) {
        assertThat(new String(ours(from, to), ISO_8859_1)).isEqualTo(new String(theirs(from, to), ISO_8859_1));
    }

    void requireApplies(byte[] patch, String from, String to) {
        git.run("read-tree", from.matches("0+") ? "--empty" : from);
        git.pipe(patch, "apply", "--cached", "--whitespace=nowarn");
        String applied = git.run("write-tree");
        // An old tree may have zero-padded modes, and so another ID than the same files get today.
        assertThat(git.run("diff-tree", "-r", applied, to))
                .as("%s..%s", from, to)
                .isEmpty();
        // The next diff must not find a .gitattributes file in the index.
        git.run("read-tree", "--empty");
    }

    private byte[] ours(String from, String to) {
        return repo.get("/diff?from={}&to={}", from, to)
                .statusCode(200)
                .extract()
                .asByteArray();
    }

    private byte[] theirs(String from, String to) {
        Path output = git.directory().resolve("expected.diff");
        git.run("diff", "--full-index", "--output=" + output, from, to);
        return Unchecked.get(() -> Files.readAllBytes(output));
    }

    private static List<String> headers(byte[] patch) {
        return Arrays.stream(new String(patch, ISO_8859_1).split("\n", -1))
                .filter(line -> !IN_HUNK.matcher(line).lookingAt())
                .toList();
    }

    private static List<String> renames(byte[] patch) {
        return headers(patch).stream()
                .filter(line -> line.startsWith("rename ") || line.startsWith("similarity "))
                .toList();
    }
}
