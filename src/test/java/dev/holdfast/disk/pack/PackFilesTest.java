package dev.holdfast.disk.pack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Opening a replica after a crash that came while a pack was in quarantine. */
class PackFilesTest {
    @TempDir
    Path replica;

    private Path arrived;
    private Path installed;

    @BeforeEach
    void receiveAPack() throws IOException {
        Path packs = Files.createDirectories(replica.resolve("objects/pack"));
        arrived = new PackFiles(replica).arrival().pack();
        installed = packs.resolve(arrived.getFileName());
        Files.writeString(PackFiles.part(arrived, PackFiles.PACK), "pack");
        Files.writeString(PackFiles.part(arrived, PackFiles.INDEX), "index");
    }

    @Test
    void aPackThatWasNotAdmittedIsDeleted() throws IOException {
        assertThat(new PackFiles(replica).all()).isEmpty();
        assertThat(arrived.getParent()).isEmptyDirectory();
    }

    @Test
    void aPackThatWasHalfMovedInIsFinished() throws IOException {
        Files.move(PackFiles.part(arrived, PackFiles.PACK), PackFiles.part(installed, PackFiles.PACK));

        assertThat(new PackFiles(replica).all()).containsExactly(installed);
        assertThat(PackFiles.part(installed, PackFiles.INDEX)).hasContent("index");
        assertThat(arrived.getParent()).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pack"})
    void aPackThatWasHalfMovedInFromAScratchDirectoryIsFinished(String below) throws IOException {
        Path part = PackKind.INCOMING.newName(
                new PackFiles(replica).scratch().directory().resolve(below));
        Path target = installed.resolveSibling(part.getFileName());
        Files.writeString(PackFiles.part(target, PackFiles.PACK), "pack");
        Files.writeString(PackFiles.part(part, PackFiles.INDEX), "index");

        assertThat(new PackFiles(replica).all()).containsExactly(target);
        assertThat(PackFiles.part(target, PackFiles.INDEX)).hasContent("index");
    }
}
