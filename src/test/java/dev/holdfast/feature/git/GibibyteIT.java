package dev.holdfast.feature.git;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Packs stream: a repository four times the size of the heap goes in and comes out. */
@Tag("slow")
class GibibyteIT {
    private static final int FILES = 4;
    private static final int FILE_BYTES = 256 << 20;

    @Test
    void aGibibytePushAndItsCloneFitInASmallHeap() throws IOException {
        // Only the optimising compiler makes hashing quick.
        try (Node node = Node.on(Stores.fresh())
                .jvm("-Xmx256m", "-XX:TieredStopAtLevel=4")
                .launch()) {
            Git git = Git.init(Node.ADMIN_TOKEN);
            // Git then streams each file into a pack, and sends that as it is.
            git.run("config", "core.compression", "0");
            git.run("config", "core.bigFileThreshold", "1m");
            for (int file = 0; file < FILES; file++) {
                try (RandomAccessFile sparse = new RandomAccessFile(
                        git.directory().resolve("file" + file).toFile(), "rw")) {
                    sparse.write(file);
                    sparse.setLength(FILE_BYTES);
                }
            }
            String sha = git.commit("large");
            Repo repo = Repo.create(node.awaitStarted());

            git.run("push", repo.url(), "main");
            FileUtils.delete(git.directory().toFile(), FileUtils.RECURSIVE);
            Git clone = Git.cloneOf(repo.url(), Node.ADMIN_TOKEN, "--bare", "--config=core.bigFileThreshold=1m");

            assertThat(clone.run("rev-parse", "main")).isEqualTo(sha);
            assertThat(Long.parseLong(clone.run("rev-list", "--objects", "--disk-usage", "main")))
                    .isGreaterThan(1L << 30);
            assertThat(node.log()).doesNotContain("OutOfMemoryError");
            FileUtils.delete(clone.directory().toFile(), FileUtils.RECURSIVE);
        }
    }
}
