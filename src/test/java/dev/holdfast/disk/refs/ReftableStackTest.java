package dev.holdfast.disk.refs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.eclipse.jgit.internal.storage.file.FileReftableStack;
import org.eclipse.jgit.internal.storage.reftable.RefCursor;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.Ref;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReftableStackTest {
    private static final List<String> STEMS = List.of("refs/heads/a", "refs/tags/é", "refs/keep-around/");
    private static final List<String> WIDE = List.of("refs/heads/😀", "refs/heads/（");

    @Test
    void batchesOfAnySizeLeaveTheRightRefsInAFewTables(@TempDir Path directory) throws IOException {
        JGitSetup.install();
        Random random = new Random(1);
        Map<String, ObjectId> expected = new HashMap<>();
        for (int batch = 0; batch < 400; batch++) {
            Map<String, Ref> changes = new HashMap<>();
            for (int i = 1 + random.nextInt(30); i > 0; i--) {
                String name = random.nextInt(500) == 0
                        ? WIDE.get(random.nextInt(2))
                        : STEMS.get(random.nextInt(3)) + random.nextInt(1000);
                ObjectId id = random.nextInt(4) == 0 ? null : new ObjectId(random.nextInt(), 0, 0, 0, 1);
                changes.put(
                        name,
                        id == null
                                ? new ObjectIdRef.Unpeeled(Ref.Storage.NEW, name, null)
                                : new ObjectIdRef.PeeledNonTag(Ref.Storage.PACKED, name, id));
                expected.compute(name, (unused, old) -> id);
            }
            ReftableStack.write(directory, List.copyOf(changes.values()), bytes -> true);

            assertThat(DurableFiles.list(directory)).hasSizeLessThan(12);
            assertThat(read(directory)).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 40, 240})
    void writesOfOneRefEachLeaveAFewTables(int nameLength, @TempDir Path directory) throws IOException {
        JGitSetup.install();
        for (int write = 0; write < 300; write++) {
            String name = "refs/heads/" + write + "x".repeat(nameLength);
            Ref ref = new ObjectIdRef.PeeledNonTag(Ref.Storage.PACKED, name, new ObjectId(write, 0, 0, 0, 1));
            ReftableStack.write(directory, List.of(ref), bytes -> true);

            assertThat(DurableFiles.list(directory)).hasSizeLessThan(12);
        }
        assertThat(read(directory)).hasSize(300);
    }

    @Test
    void withLittleRoomLargeMergesWait(@TempDir Path directory) throws IOException {
        JGitSetup.install();
        LongPredicate hasRoom = bytes -> bytes <= 10_000;
        for (int batch = 0; batch < 20; batch++) {
            ReftableStack.write(directory, branches(batch, 100), hasRoom);
        }

        assertThat(read(directory)).hasSize(2000);
        assertThat(DurableFiles.list(directory))
                .allMatch(table -> table.toFile().length() <= 10_000);
    }

    private static List<Ref> branches(int batch, int count) {
        return IntStream.range(0, count)
                .<Ref>mapToObj(i -> new ObjectIdRef.PeeledNonTag(
                        Ref.Storage.PACKED, "refs/heads/" + batch + "/" + i, new ObjectId(batch, i, 0, 0, 1)))
                .toList();
    }

    private static Map<String, ObjectId> read(Path directory) throws IOException {
        Map<String, ObjectId> refs = new HashMap<>();
        try (FileReftableStack stack = new FileReftableStack(directory.toFile(), null, Config::new);
                RefCursor cursor = stack.getMergedReftable().allRefs()) {
            while (cursor.next()) {
                refs.put(cursor.getRef().getName(), cursor.getRef().getObjectId());
            }
        }
        return refs;
    }
}
