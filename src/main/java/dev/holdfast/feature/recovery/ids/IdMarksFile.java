package dev.holdfast.feature.recovery.ids;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.disk.DurableFiles;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.codec.digest.DigestUtils;

/** The file in which a node keeps the marks that it last saw: a line of JSON, and that line's SHA-256. Every method blocks. */
final class IdMarksFile {
    private final Path file;

    IdMarksFile(Path directory) {
        this.file = directory.resolve("id-marks");
    }

    /** Gives {@link IdMarks#NONE} if the file is absent or damaged. */
    IdMarks read() throws IOException {
        String[] lines = (Files.exists(file) ? Files.readString(file, ISO_8859_1) : "").split("\n", -1);
        if (lines.length < 2 || !lines[1].equals(DigestUtils.sha256Hex(lines[0]))) {
            return IdMarks.NONE;
        }
        JsonObject json = new JsonObject(lines[0]);
        return IdMarks.of(json.getLong("epoch"), json.getJsonObject("last"));
    }

    void write(IdMarks marks) throws IOException {
        String json = JsonObject.of("epoch", marks.epoch(), "last", marks.lastAsJson())
                .encode();
        String content = json + "\n" + DigestUtils.sha256Hex(json) + "\n";
        DurableFiles.replace(file, out -> out.write(content.getBytes(ISO_8859_1)));
    }
}
