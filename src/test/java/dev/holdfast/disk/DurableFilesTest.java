package dev.holdfast.disk;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DurableFilesTest {
    @TempDir
    Path root;

    @Test
    void onlyEmptyParentsWithinTheTreeAreRemoved() throws IOException {
        Path top = root.resolve("top");
        Path kept = Files.createDirectories(top.resolve("a/kept"));
        Path outside = Files.createDirectories(root.resolve("outside"));
        Path link = Files.createSymbolicLink(top.resolve("link"), outside);
        Files.createDirectories(top.resolve("a/b"));

        DurableFiles.removeEmptyParents(top.resolve("a/b/gone"), top);
        DurableFiles.removeEmptyParents(outside.resolve("gone"), top);
        DurableFiles.removeEmptyParents(link.resolve("gone"), top);

        assertThat(DurableFiles.list(top.resolve("a"))).containsExactly(kept);
        assertThat(link).isSymbolicLink().isDirectory();
    }

    @Test
    void aMoveSucceedsWhileItsEmptyParentsAreBeingRemoved() throws IOException {
        Path top = root.resolve("top");
        Path to = top.resolve("a/b/moved");
        AtomicBoolean moving = new AtomicBoolean();
        for (int i = 0; i < 100; i++) {
            Path from = Files.createDirectory(root.resolve("new"));
            moving.set(true);
            CompletableFuture<Void> removal = CompletableFuture.runAsync(() -> {
                int removals = 0;
                while (moving.get() && removals < 10) {
                    removals += Files.exists(top) ? 1 : 0;
                    DurableFiles.removeEmptyParents(to, top);
                }
            });
            try {
                DurableFiles.move(from, to);
            } finally {
                moving.set(false);
                removal.join();
            }
            assertThat(to).isDirectory();
            DurableFiles.deleteTree(top);
        }
    }
}
