package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A node's data directory as a file system that can really be filled: a tmpfs in a mount namespace of its own. Linux only. */
public final class SmallDisk implements AutoCloseable {
    private final Process holder;
    private final Path filler;

    /** Takes effect at the node's next start. The node is told to keep no space free. */
    public SmallDisk(Node node, int mebibytes) {
        holder = Unchecked.get(() -> new ProcessBuilder(
                        "unshare",
                        "--user",
                        "--map-root-user",
                        "--mount",
                        "sh",
                        "-c",
                        "mount -t tmpfs -o size=$1m none $2 && echo mounted && exec cat",
                        "holder",
                        Integer.toString(mebibytes),
                        node.dataDir().toString())
                .redirectErrorStream(true)
                .start());
        Leftovers.watch(holder.toHandle());
        assumeTrue(
                "mounted".equals(Unchecked.get(() -> holder.inputReader().readLine())),
                "This user may not make namespaces");
        filler = reach(node.dataDir().resolve("filler"));
        node.env("HOLDFAST_MIN_FREE_SPACE", 0)
                .through(List.of(
                        "nsenter",
                        "--target=" + holder.pid(),
                        "--user",
                        "--mount",
                        "--preserve-credentials",
                        "--wd=."));
    }

    /** Where this process finds a path of the node's. */
    public Path reach(Path inside) {
        return Path.of("/proc/" + holder.pid() + "/root" + inside);
    }

    public Faults.Fault filled() {
        try (OutputStream out = Files.newOutputStream(filler)) {
            for (byte[] zeros = new byte[1 << 20]; ; ) {
                out.write(zeros);
            }
        } catch (IOException full) {
            assertThat(full).hasMessageContaining("No space left");
            return () -> Unchecked.run(() -> Files.delete(filler));
        }
    }

    @Override
    public void close() {
        holder.destroyForcibly();
    }
}
