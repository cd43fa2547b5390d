package dev.holdfast.packing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.storage.pack.PackConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Stock Git writes what goes in, and judges what comes out. */
class RewriteTest {
    private static final String OFFSETS = "--delta-base-offset";

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void exactlyWhatIsReachableIsWrittenWithTrueBitmaps(int seed) throws IOException {
        Random random = new Random(seed);
        RandomHistory history = new RandomHistory(random, 250);
        Store store = scattered(history, random);
        List<String> branches = history.any(seed % 3 * 3);
        List<String> others = new ArrayList<>(history.any(2));
        others.addAll(history.tags);
        List<String> roots = Stream.concat(branches.stream(), others.stream()).toList();

        Store rewritten = store.rewrite(branches, others);

        assertHolds(rewritten, Store.reachable(history.git, roots));
        assertThat(Store.reachable(rewritten.git, roots, "--use-bitmap-index"))
                .isEqualTo(Store.reachable(history.git, roots));
        assertThat(checkedBitmaps(rewritten, history)).containsAll(branches);
        assertThat(rewritten.rewrite(branches, others).file(".pack"))
                .as("a second time changes nothing")
                .hasSameBinaryContentAs(rewritten.file(".pack"));
        List<String> fewer = others.subList(0, 1);
        assertHolds(rewritten.rewrite(fewer, List.of()), Store.reachable(history.git, fewer));
    }

    @Test
    void aChainThatPushesHaveMadeLongIsCutAndOtherwiseStaysDeltas() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> commits = edits(git, Plan.MAX_DEPTH + 5, true);
        Store store = new Store();
        store.receive(git, commits.subList(0, 1));
        for (int i = 1; i < commits.size(); i++) {
            store.receive(git, List.of(commits.get(i), "^" + commits.get(i - 1)), "--thin", "--no-reuse-delta");
        }

        List<Store.Entry> files =
                ofType("blob", store.rewrite(commits.subList(Plan.MAX_DEPTH, commits.size()), List.of()));

        assertThat(files).hasSameSizeAs(commits).allMatch(file -> file.depth() <= Plan.MAX_DEPTH);
        assertThat(files).filteredOn(file -> file.depth() == 0).hasSize(2);
    }

    @Test
    void deltasOnAPrunedBaseBecomeDeltasOnEachOther() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> commits = edits(git, 10, false);
        Store store = new Store();
        store.receive(git, commits.subList(9, 10), OFFSETS, "--no-reuse-delta", "--depth=1");
        String base = git.run("rev-parse", commits.get(9) + ":text");
        assertThat(ofType("blob", store))
                .allMatch(file -> file.depth() == (file.id().equals(base) ? 0 : 1));

        List<Store.Entry> files = ofType("blob", store.rewrite(commits.subList(8, 9), List.of()));

        assertThat(files).hasSize(9).filteredOn(file -> file.depth() == 0).hasSize(1);
    }

    @Test
    void twoObjectsThatAreEachStoredAsADeltaOnTheOtherMakeNoCircle() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> commits = edits(git, 2, true);
        Store store = new Store();
        store.receive(git, commits.subList(1, 2), OFFSETS, "--no-reuse-delta");
        store.receive(git, List.of(commits.get(1), "^" + commits.get(0)), "--thin", "--no-reuse-delta");

        List<Store.Entry> files = ofType("blob", store.rewrite(commits.subList(1, 2), List.of()));

        assertThat(files).extracting(Store.Entry::depth).containsExactlyInAnyOrder(0, 1);
    }

    /** An adopted pack may. The index has a CRC for each copy, and gives only one of them. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anObjectThatOnePackHoldsTwiceIsNoDamage(boolean wholeFirst) throws IOException {
        byte[] base = {1};
        byte[] twice = {1, 2};
        ObjectId baseId = new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, base);
        ObjectId twiceId = new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, twice);
        HandmadePack pack = new HandmadePack().whole(Constants.OBJ_BLOB, 1, base);
        Store store = new Store();
        store.receive(
                wholeFirst
                        ? pack.whole(Constants.OBJ_BLOB, 2, twice).extension(baseId, 1, 2)
                        : pack.extension(baseId, 1, 2).whole(Constants.OBJ_BLOB, 2, twice));

        for (List<String> roots : List.of(List.of(baseId.name(), twiceId.name()), List.of(twiceId.name()))) {
            assertHolds(store.rewrite(List.of(), roots), Set.copyOf(roots));
        }
    }

    @Test
    void historyThatManyNewerBranchesHaveMergedIsWalkedOnce() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> main = edits(git, 300, true);
        String merge =
                "commit refs/heads/topic-%d\ncommitter Test <test@example.invalid> %d +0000\ndata 0\nfrom %s\nmerge %s\n";
        String stream = IntStream.range(0, 250)
                .mapToObj(i -> merge.formatted(i, 1_700_000_000 + i, main.get(0), main.get(299 - i % 50)))
                .collect(Collectors.joining());
        git.pipe(stream.getBytes(UTF_8), "fast-import", "--quiet");
        List<String> branches = git.run("rev-parse", "--branches").lines().toList();
        Store store = new Store();
        store.receive(git, branches);

        Store rewritten = store.rewrite(branches, List.of());

        assertThat(store.loads).isLessThan(rewritten.verifiedEntries().size() + branches.size());
        assertThat(rewritten
                        .git
                        .attempt("rev-list", "--test-bitmap", main.get(299))
                        .err())
                .contains("OK!");
    }

    @Test
    void aRootWhoseDamagedCopyPassesForAFileDoesNotLoseItsHistory() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> commits = edits(git, 2, true);
        Store store = new Store();
        store.receive(git, List.of(commits.get(1), "^" + commits.get(0)));
        Path small = store.file(".pack");
        store.receive(git, commits);
        byte[] damaged = Files.readAllBytes(small);
        damaged[12] |= Constants.OBJ_BLOB << 4;
        Files.delete(small);
        // JGit reads the newest pack first.
        Files.setLastModifiedTime(
                Files.write(small, damaged), FileTime.from(Instant.now().plusSeconds(60)));

        assertThatThrownBy(() -> store.rewrite(List.of(), commits.subList(1, 2)))
                .isInstanceOf(CorruptObjectException.class);
    }

    @Test
    void aMissingObjectFailsIt() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> commits = edits(git, 2, true);
        Store store = new Store();
        store.receive(git, commits.subList(1, 2), "--filter=blob:none");

        assertThatThrownBy(() -> store.rewrite(commits, List.of())).isInstanceOf(MissingObjectException.class);
    }

    @Test
    void damageInALargeFileThatIsARootIsNamedAsSuch() throws IOException {
        byte[] content = new byte[PackConfig.DEFAULT_BIG_FILE_THRESHOLD];
        Store store = new Store();
        store.receive(new HandmadePack().whole(Constants.OBJ_BLOB, content.length, content));
        String file = new ObjectInserter.Formatter()
                .idFor(Constants.OBJ_BLOB, content)
                .name();
        byte[] damaged = Files.readAllBytes(store.file(".pack"));
        Arrays.fill(damaged, 20, 40, (byte) -1);
        store.replacePack(damaged);

        assertThatThrownBy(() -> store.rewrite(List.of(), List.of(file))).isInstanceOf(CorruptObjectException.class);
    }

    /** The newest commit is pruned, so some objects are copied, some encoded anew, and some dropped. */
    @Test
    void aFlippedBitFailsItOrDoesNoHarm() throws IOException {
        Git git = Git.init("", "--bare");
        List<String> commits = edits(git, 4, true);
        List<String> kept = commits.subList(2, 3);
        Set<String> reachable = Store.reachable(git, kept);
        Store store = new Store();
        store.receive(git, commits.subList(3, 4), OFFSETS, "--no-reuse-delta");
        Random random = new Random(1);
        byte[] sound = Files.readAllBytes(store.file(".pack"));
        int failures = 0;
        for (int turn = 0; turn < Integer.getInteger("flips", 100); turn++) {
            byte[] damaged = sound.clone();
            damaged[random.nextInt(sound.length)] ^= (byte) (1 << random.nextInt(8));
            store.replacePack(damaged);
            try {
                assertHolds(store.rewrite(kept, List.of()), reachable);
            } catch (CorruptObjectException | IncorrectObjectTypeException | MissingObjectException e) {
                failures++;
            }
        }

        assertThat(failures).isGreaterThan(50);
    }

    /** Packs that overlap, with either kind of delta and index, some of them thin. */
    private static Store scattered(RandomHistory history, Random random) throws IOException {
        Store store = new Store();
        List<String> sent = new ArrayList<>();
        for (int end = 0; end < history.commits.size(); ) {
            int start = end;
            end = Math.min(history.commits.size(), start + 1 + random.nextInt(80));
            List<String> revisions = new ArrayList<>(history.commits.subList(start, end));
            revisions.addAll(sent.subList(0, random.nextInt(4) == 0 ? start / 2 : start));
            store.git.run("config", "pack.indexVersion", random.nextInt(4) == 0 ? "1" : "2");
            store.receive(
                    history.git,
                    revisions,
                    random.nextBoolean() ? OFFSETS : "",
                    random.nextBoolean() ? "--no-reuse-delta" : "",
                    "--thin");
            history.commits.subList(start, end).forEach(commit -> sent.add("^" + commit));
        }
        store.receive(
                history.git, Stream.concat(history.tags.stream(), sent.stream()).toList());
        store.receive(history.git, List.of());
        return store;
    }

    /** Commits that each make one file longer, oldest first. If the edits do not add up, each is made to the first version. */
    private static List<String> edits(Git git, int count, boolean addingUp) {
        String first = IntStream.range(0, 100).mapToObj(i -> i * i * i + "\n").collect(Collectors.joining());
        String text = first;
        StringBuilder stream = new StringBuilder();
        for (int i = 0; i < count; i++) {
            text = (addingUp ? text + i : first + "+".repeat(i)) + "\n";
            stream.append("commit refs/heads/main\ncommitter Test <test@example.invalid> 1600000000 +0000\ndata 0\n");
            stream.append("M 644 inline text\ndata <<END\n%sEND\n".formatted(text));
        }
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        return git.run("rev-list", "--reverse", "main").lines().toList();
    }

    private static void assertHolds(Store store, Set<String> objects) throws IOException {
        List<String> held =
                store.verifiedEntries().stream().map(Store.Entry::id).toList();
        assertThat(held).hasSameSizeAs(objects);
        assertThat(Set.copyOf(held)).isEqualTo(objects);
    }

    /** Gives the commits that have one, once Git has tested each and JGit has read it. */
    private static List<String> checkedBitmaps(Store store, RandomHistory history) throws IOException {
        List<String> commits = new ArrayList<>();
        try (FileRepository repository = store.open();
                ObjectReader reader = repository.newObjectReader()) {
            BitmapIndex bitmaps = reader.getBitmapIndex();
            for (String commit : history.commits) {
                BitmapIndex.Bitmap bitmap = bitmaps.getBitmap(ObjectId.fromString(commit));
                if (bitmap != null) {
                    commits.add(commit);
                    store.git.run("rev-list", "--test-bitmap", commit);
                    Set<String> objects = new HashSet<>();
                    bitmap.forEach(object -> objects.add(object.getObjectId().name()));
                    assertThat(objects).isEqualTo(Store.reachable(history.git, List.of(commit)));
                }
            }
        }
        return commits;
    }

    private static List<Store.Entry> ofType(String type, Store store) throws IOException {
        return store.verifiedEntries().stream()
                .filter(entry -> entry.type().equals(type))
                .toList();
    }
}
