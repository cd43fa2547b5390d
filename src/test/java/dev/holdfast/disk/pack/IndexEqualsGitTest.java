package dev.holdfast.disk.pack;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.deltas.ParsedEntry;
import dev.holdfast.disk.receive.ObjectForms;
import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.platform.limits.MemoryBudget;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Packs with many deltas, parsed on several threads, against {@code git index-pack}. */
class IndexEqualsGitTest {
    private static final Executor NEW_THREAD = work -> new Thread(work).start();
    private static final Git HISTORY = Git.init("");

    private final Path directory = Leftovers.directory("packs");
    private final Path parsed = directory.resolve("parsed.pack");
    private final Git receiver = Git.init("", "--bare");
    private final TypedObjectSet links = new TypedObjectSet();

    /** 300 commits, which edit, add and remove files in three directories. Some files do not fit in the buffer that reads them. */
    @BeforeAll
    static void makeHistory() {
        JGitSetup.install();
        Random random = new Random(7);
        List<StringBuilder> files =
                Stream.generate(StringBuilder::new).limit(60).toList();
        StringBuilder stream = new StringBuilder();
        for (int commit = 0; commit < 300; commit++) {
            stream.append("commit refs/heads/main\ncommitter T <t@example.invalid> " + commit + " +0000\ndata 0\n");
            for (int file : random.ints(2, 0, files.size()).distinct().toArray()) {
                StringBuilder text = files.get(file);
                random.longs(text.isEmpty() ? (file % 20 == 0 ? 3000 : 30) : 2)
                        .forEach(line -> text.insert(random.nextInt(text.length() + 1), line + "\n"));
                String path = "d" + file % 3 + "/f" + file;
                stream.append(
                        commit > 0 && random.nextInt(10) == 0
                                ? "D " + path + "\n"
                                : "M 644 inline " + path + "\ndata " + text.length() + "\n" + text + "\n");
            }
        }
        HISTORY.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        HISTORY.run("repack", "-adfq", "--threads=1", "--no-write-bitmap-index");
    }

    @ParameterizedTest
    @CsvSource({"--delta-base-offset, true", "--no-delta-base-offset, true", "--delta-base-offset, false"})
    void theIndexIsGitsAndNoLinkIsMissed(String bases, boolean assistantsAreFree) throws IOException {
        List<Runnable> late = new ArrayList<>();

        PackScan scan = parse(pack("main", bases), collector(), assistantsAreFree ? NEW_THREAD : late::add);
        late.forEach(Runnable::run);

        assertIndexIsGits(scan);
        assertThat(scan.entries())
                .filteredOn(entry -> ((ParsedEntry) entry).form() == ParsedEntry.Form.DELTA)
                .hasSizeGreaterThan(500);
        assertThat(StreamSupport.stream(links.spliterator(), false)
                        .map(AnyObjectId::name)
                        .sorted())
                .isEqualTo(HISTORY.run("rev-list", "--objects", "--no-object-names", "main")
                        .lines()
                        .skip(1)
                        .sorted()
                        .toList());
    }

    @Test
    void aThinPackIsCompleted() throws IOException {
        receiver.pipe(pack("main~100"), "index-pack", "--stdin");

        PackScan scan = parse(pack("main~100..main", "--thin", "--no-reuse-delta"), collector(), NEW_THREAD);

        assertIndexIsGits(scan);
        assertThat(scan.entries()).anyMatch(entry -> ((ParsedEntry) entry).form() == ParsedEntry.Form.APPENDED);
    }

    @Test
    void aBaseThatIsBuiltFromALaterStoredBaseIsNotTakenForStored() throws IOException {
        ObjectId stored = receiver.writeObject("blob", new byte[1]);
        ObjectId built = new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, new byte[2]);
        byte[] pack = new HandmadePack()
                .extension(built, 2, 0)
                .extension(stored, 1, 0)
                .bytes();

        PackScan scan = parse(pack, collector(), NEW_THREAD);

        assertIndexIsGits(scan);
        assertThat(scan.entries())
                .filteredOn(entry -> ((ParsedEntry) entry).form() == ParsedEntry.Form.APPENDED)
                .map(AnyObjectId::name)
                .containsExactly(stored.name());
    }

    @Test
    void anEmptyFileCanBeABase() throws IOException {
        byte[] pack = new HandmadePack()
                .whole(Constants.OBJ_BLOB, 0, new byte[0])
                .delta(0, 3, new byte[3])
                .bytes();

        assertIndexIsGits(parse(pack, collector(), NEW_THREAD));
    }

    @Test
    void aDeltaThatBuildsLessThanItAnnouncesIsRefusedAsByGit() throws IOException {
        byte[] pack = new HandmadePack()
                .whole(Constants.OBJ_BLOB, 4, new byte[4])
                .delta(4, 4, new byte[] {1, 2, 3})
                .bytes();
        Path file = Files.write(directory.resolve("short.pack"), pack);

        assertThat(receiver.attempt("index-pack", file.toString()).succeeded()).isFalse();
        assertThatThrownBy(() -> parse(pack, collector(), NEW_THREAD)).hasMessageContaining("does not build the size");
    }

    /** This assistant does all the work, before the caller can begin. */
    @Test
    void aFailureOnAnotherThreadRefusesThePack() {
        Executor eager = work -> {
            Thread assistant = new Thread(work);
            assistant.start();
            Unchecked.run(assistant::join);
        };
        IncomingPack.ObjectCheck noDeltas = (id, type, content, base) -> {
            if (base != null) {
                throw new IOException("refused");
            }
        };

        assertThatThrownBy(() -> parse(pack("main"), noDeltas, eager)).hasMessage("refused");
    }

    @Test
    void aDeltaWhoseObjectIsStoredWithOtherContentIsRefused() throws IOException {
        ObjectId claimed = new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, new byte[] {1, 2, 3});
        ObjectId other = receiver.writeObject("blob", new byte[] {4, 5, 6});
        Files.createDirectories(loose(claimed).getParent());
        Files.move(loose(other), loose(claimed));
        byte[] pack = new HandmadePack()
                .whole(Constants.OBJ_BLOB, 4, new byte[4])
                .delta(4, 3, new byte[] {1, 2, 3})
                .bytes();

        assertThatThrownBy(() -> parse(pack, collector(), NEW_THREAD)).hasMessageContaining("differs from the stored");
    }

    private Path loose(ObjectId id) {
        return receiver.directory()
                .resolve(
                        "objects/" + id.name().substring(0, 2) + "/" + id.name().substring(2));
    }

    private LinkCollector collector() {
        return new LinkCollector(links, ObjectForms::wellFormed, (tree, entries) -> {});
    }

    private static byte[] pack(String revisions, String... options) {
        String input = revisions.contains("..") ? "^" + revisions.replace("..", "\n") : revisions;
        return GitExchange.pack(
                HISTORY,
                input,
                Stream.concat(Stream.of("--revs"), Stream.of(options)).toArray(String[]::new));
    }

    private PackScan parse(byte[] pack, IncomingPack.ObjectCheck check, Executor assistants) throws IOException {
        try (ObjectDirectory objects =
                        JGitSetup.objectDirectory(receiver.directory().resolve("objects"));
                ObjectReader stored = objects.newReader();
                PackLimits limits = new PackLimits(PackOrigin.CLIENT, new MemoryBudget(100 << 20));
                IncomingPack incoming = IncomingPack.arriving(
                        stored, new ByteArrayInputStream(pack), PackBuffer.create(parsed, out -> out), limits)) {
            incoming.read(check, assistants);
            incoming.seal();
            return incoming.scan();
        }
    }

    private void assertIndexIsGits(PackScan scan) throws IOException {
        ByteArrayOutputStream index = new ByteArrayOutputStream();
        scan.writeIndex(index);
        receiver.run("index-pack", parsed.toString());
        assertThat(directory.resolve("parsed.idx")).hasBinaryContent(index.toByteArray());
    }
}
