package dev.holdfast.disk.receive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.eclipse.jgit.lib.Constants.OBJ_BLOB;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Drafts and borrowed objects stay within the memory budget, and their failures are not the replica's. */
class UnstoredObjectsTest {
    private static final int FILE_BYTES = 512 << 10;

    private ObjectDirectory objects;
    private ObjectId blob;
    private Path pack;

    @BeforeEach
    void writePack(@TempDir Path directory) throws IOException {
        Files.createDirectory(directory.resolve("pack"));
        objects = JGitSetup.objectDirectory(directory);
        try (ObjectInserter inserter = objects.newPackInserter()) {
            blob = inserter.insert(OBJ_BLOB, new byte[FILE_BYTES]);
            inserter.flush();
        }
        pack = PackFiles.in(directory.resolve("pack")).get(0);
        objects.close();
    }

    @AfterEach
    void close() {
        objects.close();
    }

    @Test
    void aBorrowedFileIsClaimedBeforeItIsLoaded() {
        try (BorrowedReader reader = new BorrowedReader(objects, pack, new MemoryBudget(FILE_BYTES / 2).claim())) {
            assertThat(reader.getObjectSize(blob, OBJ_BLOB)).isEqualTo(FILE_BYTES);
            assertThatThrownBy(() -> reader.open(blob)).matches(Problem.is(ErrorCode.TOO_LARGE));
        }
    }

    @Test
    void aBorrowedPackThatCannotBeReadIsUnavailable() throws IOException {
        try (BorrowedReader reader = new BorrowedReader(objects, pack, new MemoryBudget(FILE_BYTES).claim())) {
            Files.delete(PackFiles.part(pack, PackFiles.PACK));

            assertThatThrownBy(() -> reader.open(blob)).matches(Problem.is(ErrorCode.UNAVAILABLE));
            assertThat(reader.has(blob)).isTrue();
        }
    }

    @Test
    void draftsHaveGitsIdsAndAQuarterOfTheBudget() throws IOException {
        MemoryBudget budget = new MemoryBudget(6 * FILE_BYTES);
        try (DraftObjects drafts = new DraftObjects(objects.newReader(), budget.claim(), budget.capacity())) {
            assertThat(drafts.insert(OBJ_BLOB, new byte[FILE_BYTES])).isEqualTo(blob);
            assertThatThrownBy(() -> drafts.insert(OBJ_BLOB, new byte[FILE_BYTES + 1]))
                    .matches(Problem.is(ErrorCode.TOO_LARGE))
                    .hasMessageContaining("a quarter");
        }
    }
}
