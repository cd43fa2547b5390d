package dev.holdfast.feature.recovery.ids;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.disk.DurableFiles;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The marks that a node last saw, on its disk: a line of JSON and its SHA-256. A second file holds the first one's change time,
 * which no copy can keep. That is how a data directory that was put back from a backup is known. Every method blocks.
 */
final class IdMarksFile {
    private final Path file;
    private final Path changeTimeFile;

    IdMarksFile(Path directory) {
        this.file = directory.resolve("id-marks");
        this.changeTimeFile = directory.resolve("id-marks.ctime");
    }

    /** Gives none if the file is absent or damaged. */
    IdMarks read() throws IOException {
        String[] lines = text(file).split("\n", -1);
        if (lines.length < 2 || !lines[1].equals(DigestUtils.sha256Hex(lines[0]))) {
            return IdMarks.NONE;
        }
        JsonObject json = new JsonObject(lines[0]);
        JsonObject last = json.getJsonObject("last");
        return new IdMarks(
                json.getLong("epoch"),
                last.fieldNames().stream().collect(Collectors.toMap(name -> name, last::getLong)));
    }

    /** Whether it is the very file that a node wrote. */
    boolean isOriginal() throws IOException {
        return Files.exists(file) && text(changeTimeFile).equals(changeTime());
    }

    void write(IdMarks marks) throws IOException {
        String json = JsonObject.of(
                        "epoch", marks.epoch(), "last", new JsonObject(Map.<String, Object>copyOf(marks.last())))
                .encode();
        String content = json + "\n" + DigestUtils.sha256Hex(json) + "\n";
        DurableFiles.replace(file, out -> out.write(content.getBytes(ISO_8859_1)));
        // Not synced: if it is lost, the marks pass for a copy, which is safe.
        Files.writeString(changeTimeFile, changeTime());
    }

    private String changeTime() throws IOException {
        return Files.getAttribute(file, "unix:ctime") + "\n";
    }

    private static String text(Path path) throws IOException {
        return Files.exists(path) ? Files.readString(path, ISO_8859_1) : "";
    }
}
