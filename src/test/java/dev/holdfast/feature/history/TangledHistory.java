package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.store.refs.RefsTable;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;

/**
 * A seeded history that stock Git and Holdfast both have, for comparing their reads. It has merges, criss-crosses, unrelated roots, empty
 * trees, equal, skewed and far dates, signatures and several encodings, with the files of {@link RandomTree}. Housekeeping has seen its
 * first two thirds, so those are in the commit graph. Tests share a history, and must not change it.
 */
public final class TangledHistory {
    private static final Map<Integer, TangledHistory> SHARED = new HashMap<>();
    private static final long DAY = 86_400;

    /** Odd seeds stray to dates around 1970, 2038, 2106 and 2514, where a date overflows 31, 32 and 34 bits. */
    private static final List<Long> FAR_DATES = List.of(0L, 1L << 31, 1L << 32, 1L << 34);

    private static final List<String> AUTHORS =
            List.of("Ann <ann@example.invalid>", "Bo Li <bo+git@example.invalid>", "Zo\u00eb <zoe@example.invalid>");
    private static final List<String> ENCODINGS = List.of("UTF-8", "UTF-8", "UTF-8", "ISO-8859-1", "EUC-JP");
    private static final String SIGNATURE =
            "gpgsig -----BEGIN PGP SIGNATURE-----\n \n c2lnbmF0dXJl\n -----END PGP SIGNATURE-----\n";

    private final int seed;
    private final Random random;
    private final Repo repo;
    private final Git git;
    private final List<Commit> commits = new ArrayList<>();
    private final SortedMap<String, Commit> branches = new TreeMap<>();
    private final SortedMap<String, ObjectId> tags = new TreeMap<>();
    private long clock = 1_600_000_000;

    private record Commit(ObjectId id, RandomTree tree) {}

    /** Makes the history of this seed in an empty repository. */
    public TangledHistory(int seed, Repo repo) {
        this.seed = seed;
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.repo = repo;
        this.git = Git.init(repo.node().token(), "--bare");
        branches.put("main", root());
        growAndPush(80);
        repo.prune(DAY);
        growAndPush(40);
    }

    /** The histories on the shared node. {@code -Dhistory.seeds} sets how many there are. */
    public static Stream<TangledHistory> all() {
        return IntStream.range(0, Integer.getInteger("history.seeds", 2)).mapToObj(TangledHistory::shared);
    }

    public static synchronized TangledHistory shared(int seed) {
        return SHARED.computeIfAbsent(
                seed, absent -> new TangledHistory(seed, Repo.withDefaultBranch(Node.shared(), "main")));
    }

    public Repo repo() {
        return repo;
    }

    /** A bare repository with the same refs, and without a commit graph. */
    public Git git() {
        return git;
    }

    /** A new source of a test's own choices, which the seed fixes too. */
    public Random random() {
        return new Random(seed);
    }

    /** The SHAs of all commits, in the order in which they were made. A branch leads to each. */
    public List<String> commits() {
        return commits.stream().map(commit -> commit.id().name()).toList();
    }

    /** Every path that any commit has, directories included, with one character for each byte. */
    public List<String> paths() {
        return commits.stream()
                .flatMap(commit -> commit.tree().paths().stream())
                .flatMap(path -> Stream.concat(Stream.of(path), RefsTable.ancestors(path).stream()))
                .distinct()
                .sorted()
                .toList();
    }

    @Override
    public String toString() {
        return "seed " + seed;
    }

    private void growAndPush(int changes) {
        IntStream.range(0, changes).forEach(change -> change());
        StringBuilder updates = new StringBuilder();
        branches.forEach((name, tip) ->
                updates.append("update refs/heads/" + name + " " + tip.id().name() + "\n"));
        tags.forEach((name, object) -> updates.append("update refs/tags/" + name + " " + object.name() + "\n"));
        git.pipe(updates.toString().getBytes(ISO_8859_1), "update-ref", "--stdin");
        git.run("push", "--quiet", "--mirror", repo.url());
    }

    private void change() {
        String branch = random.nextInt(3) == 0 ? "main" : anyBranch();
        String other = anyBranch();
        Commit tip = branches.get(branch);
        Commit otherTip = branches.get(other);
        switch (random.nextInt(24)) {
            case 0, 1 -> branches.put("topic/" + commits.size(), child(pick(commits)));
            case 2, 3, 4, 5 -> branches.put(branch, merge(tip, otherTip));
            case 6 -> branches.put("main", merge(branches.get("main"), otherTip, pick(commits)));
            case 7, 8 -> {
                branches.put(branch, merge(tip, otherTip));
                if (!other.equals(branch)) {
                    branches.put(other, merge(otherTip, tip));
                }
            }
            case 9 ->
                branches.put(
                        "other/" + commits.size(),
                        random.nextBoolean() ? root() : commit(new RandomTree(random), List.of(tip)));
            case 10 -> branches.put(branch, commit(pick(commits).tree(), List.of(tip)));
            case 11, 12 -> tag(pick(commits).id());
            default -> branches.put(branch, child(tip));
        }
    }

    private Commit root() {
        return commit(new RandomTree(random).changed(10), List.of());
    }

    private Commit child(Commit parent) {
        return commit(parent.tree().changed(random.nextInt(4)), List.of(parent));
    }

    /** Some merges keep the first parent's files alone, and some change files of their own. */
    private Commit merge(Commit... heads) {
        List<Commit> parents = Stream.of(heads).distinct().toList();
        RandomTree tree = random.nextInt(6) == 0
                ? heads[0].tree()
                : parents.stream()
                        .map(Commit::tree)
                        .reduce(RandomTree::mergedWith)
                        .orElseThrow();
        return commit(tree.changed(random.nextInt(5) / 4), parents);
    }

    private Commit commit(RandomTree tree, List<Commit> parents) {
        clock += random.nextInt(3) * DAY;
        long date = switch (random.nextInt(12)) {
            case 0, 1 -> clock + random.nextInt(-20, 20) * DAY;
            case 2 -> seed % 2 == 1 ? pick(FAR_DATES) + random.nextInt(-2, 9) * DAY : clock;
            default -> clock;
        };
        String encoding = pick(ENCODINGS);
        String text = "tree " + tree.write(git).name() + "\n"
                + parents.stream()
                        .map(parent -> "parent " + parent.id().name() + "\n")
                        .collect(Collectors.joining())
                + "author " + pick(AUTHORS) + " " + (clock - random.nextInt(9) * DAY) + " -0330\n"
                + "committer Test <test@example.invalid> " + date + " +0100\n"
                + (encoding.equals("UTF-8") ? "" : "encoding " + encoding + "\n")
                + (random.nextInt(5) == 0 ? SIGNATURE : "")
                + "\nChange " + commits.size() + "\n\n"
                + (encoding.equals("EUC-JP") ? "\u65e5\u672c" : "d\u00e9j\u00e0") + "\n";
        Commit commit = new Commit(git.writeObject("commit", text.getBytes(Charset.forName(encoding))), tree);
        commits.add(commit);
        return commit;
    }

    /** A tag of a commit or of a file. It is lightweight, annotated, or a tag of a tag. */
    private void tag(ObjectId commit) {
        String name = "v" + tags.size();
        String type = random.nextInt(6) == 0 ? "blob" : "commit";
        ObjectId object = type.equals("blob") ? git.writeObject(type, name.getBytes(ISO_8859_1)) : commit;
        for (int depth = random.nextInt(3); depth > 0; depth--) {
            String text = "object %s\ntype %s\ntag %s\ntagger Test <test@example.invalid> %d +0200\n\nRelease %s\n"
                    .formatted(object.name(), type, name, clock, name);
            object = git.writeObject("tag", text.getBytes(ISO_8859_1));
            type = "tag";
        }
        tags.put(name, object);
    }

    private String anyBranch() {
        return pick(List.copyOf(branches.keySet()));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
