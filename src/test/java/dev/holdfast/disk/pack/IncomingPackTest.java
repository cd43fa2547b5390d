package dev.holdfast.disk.pack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.platform.limits.MemoryBudget;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The memory that a node's packs share, when others have taken all but two MiB of it. */
class IncomingPackTest {
    private static final long TAKEN = 100 << 20;

    private final MemoryBudget budget = new MemoryBudget(TAKEN + (2 << 20));

    @TempDir
    Path directory;

    @BeforeEach
    void othersTakeMost() {
        budget.claim().take(TAKEN);
    }

    @Test
    void aPackThatFitsGivesItsShareBack() throws IOException {
        int size = 512 << 10;
        read(new HandmadePack().whole(Constants.OBJ_TAG, size, new byte[size]).bytes());

        assertThat(budget.claimed()).isEqualTo(TAKEN);
    }

    @Test
    void aTinyDeltaIsChargedForItsResultBeforeThatIsBuilt() {
        assertRefused(new HandmadePack()
                .whole(Constants.OBJ_BLOB, 1 << 16, new byte[1 << 16])
                .copies(64)
                .bytes());
    }

    @Test
    void objectsAreChargedForAsSoonAsTheyAreAnnounced() {
        assertRefused(new HandmadePack().bytes(20_000));
    }

    @Test
    void aChainOfDeltasIsChargedForOneBase() throws IOException {
        read(chain(1));

        assertThat(budget.claimed()).isEqualTo(TAKEN);
    }

    @Test
    void aChainThatBranchesIsChargedForEveryBaseThatWaits() {
        assertRefused(chain(2));
    }

    @Test
    void aDeltaWhoseDistanceOverflowsIsRefusedAndGivesItsShareBack() {
        byte[] pack = new HandmadePack()
                .whole(Constants.OBJ_BLOB, 0, new byte[0])
                .deltaAtOverflowingDistance()
                .bytes();

        assertThatThrownBy(() -> read(pack)).hasMessageContaining("a delta's base does not lie before it");
        assertThat(budget.claimed()).isEqualTo(TAKEN);
    }

    /** Twenty steps of 256 KiB each. Each base has so many deltas, of which the first leads on. */
    private static byte[] chain(int branches) {
        int first = 256 << 10;
        HandmadePack pack = new HandmadePack().whole(Constants.OBJ_BLOB, first, new byte[first]);
        for (int size = first; size < first + 20; size++) {
            ObjectId base = new ObjectInserter.Formatter().idFor(Constants.OBJ_BLOB, new byte[size]);
            for (int branch = 0; branch < branches; branch++) {
                pack.extension(base, size, branch);
            }
        }
        return pack.bytes();
    }

    private void assertRefused(byte[] pack) {
        assertThatThrownBy(() -> read(pack)).hasMessageContaining("Other work has the memory");
        assertThat(budget.claimed()).isEqualTo(TAKEN);
    }

    private void read(byte[] pack) throws IOException {
        JGitSetup.install();
        try (FileRepository git = new FileRepository(directory.resolve("git").toFile());
                PackLimits limits = new PackLimits(PackOrigin.CLIENT, budget);
                IncomingPack incoming = IncomingPack.arriving(
                        git.newObjectReader(),
                        new ByteArrayInputStream(pack),
                        PackBuffer.create(directory.resolve("incoming"), out -> out),
                        limits)) {
            incoming.read(IncomingPack.ObjectCheck.NONE, Runnable::run);
        }
    }
}
