package dev.holdfast.disk.deltas;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.junit.jupiter.api.Test;

class ChangedEntriesTest {
    private final Random random = new Random(1);

    @Test
    void onlyTheEntriesThatWereAddedOrChangedRemain() {
        String id = "i".repeat(20);
        List<String> base = List.of("100644 a\0" + id, "100644 b\0" + id, "100644 c\0" + id, "40000 e\0" + id);
        List<String> tree = List.of("100755 a\0" + id, "100644 c\0" + id, "100644 d\0" + id, "40000 e\0" + id);

        assertThat(changed(tree, base)).containsExactly(tree.get(0), tree.get(2));
    }

    /** Names and IDs are made of the bytes that separate an entry's parts, so that parts of entries look like whole ones. */
    @Test
    void noNewEntryIsMissedWhateverTheOrderAndTheBytes() {
        for (int round = 0; round < 5000; round++) {
            List<String> base =
                    Stream.generate(this::entry).limit(random.nextInt(8)).toList();
            List<String> tree = new ArrayList<>(base);
            tree.removeIf(entry -> random.nextInt(4) == 0);
            for (int added = random.nextInt(4); added > 0; added--) {
                tree.add(random.nextInt(tree.size() + 1), entry());
            }
            if (random.nextInt(4) == 0) {
                Collections.shuffle(tree, random);
            }

            assertThat(changed(tree, base))
                    .isSubsetOf(tree)
                    .filteredOn(entry -> !base.contains(entry))
                    .isEqualTo(
                            tree.stream().filter(entry -> !base.contains(entry)).toList());
        }
    }

    private String entry() {
        return (random.nextBoolean() ? "4" : "44") + " " + text("4 ", 1 + random.nextInt(3)) + "\0"
                + text(random.nextBoolean() ? "4 \0" : "4", 20);
    }

    private String text(String alphabet, int length) {
        return random.ints(length, 0, alphabet.length())
                .mapToObj(at -> alphabet.substring(at, at + 1))
                .collect(Collectors.joining());
    }

    private static List<String> changed(List<String> tree, List<String> base) {
        byte[] raw = ChangedEntries.of(bytes(tree), bytes(base));
        List<String> entries = new ArrayList<>();
        CanonicalTreeParser parser = new CanonicalTreeParser();
        int start = 0;
        for (parser.reset(raw); !parser.eof(); parser.next(1)) {
            int end = parser.idOffset() + 20;
            entries.add(new String(raw, start, end - start, ISO_8859_1));
            start = end;
        }
        return entries;
    }

    private static byte[] bytes(List<String> entries) {
        return String.join("", entries).getBytes(ISO_8859_1);
    }
}
