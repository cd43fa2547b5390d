package dev.holdfast.disk;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Random;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParsedFilesTest {
    private final ParsedFiles<Object> files = new ParsedFiles<>();

    @TempDir
    Path directory;

    @Test
    void identicalFilesAreParsedOnce() throws IOException {
        Object first = read(content(1), ObjectId.zeroId()).orElseThrow();

        assertThat(read(content(1), ObjectId.zeroId())).containsSame(first);
        assertThat(read(content(2), ObjectId.zeroId()).orElseThrow()).isNotSameAs(first);
        assertThat(read(content(1), ObjectId.fromString("1".repeat(40))).orElseThrow())
                .isNotSameAs(first);
    }

    @Test
    void aDamagedFileIsNotTakenForItsIntactTwin() throws IOException {
        Object intact = read(content(1), ObjectId.zeroId()).orElseThrow();
        byte[] damaged = content(1);
        damaged[1000] ^= 1;

        assertThat(read(damaged, ObjectId.zeroId())).isEmpty();
        assertThat(read(content(1), ObjectId.zeroId())).containsSame(intact);
    }

    private Optional<Object> read(byte[] content, ObjectId context) throws IOException {
        Path file = Files.write(Files.createTempFile(directory, "file", ""), content);
        return files.read(DurableFiles.openIfThere(file), context, bytes -> Optional.of(new Object()));
    }

    private static byte[] content(int seed) {
        byte[] body = new byte[100_000];
        new Random(seed).nextBytes(body);
        return ByteBuffer.allocate(body.length + Checksums.LENGTH)
                .put(body)
                .put(Constants.newMessageDigest().digest(body))
                .array();
    }
}
