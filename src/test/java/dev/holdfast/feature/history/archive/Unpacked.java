package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Leftovers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.compress.archivers.zip.UnicodePathExtraField;
import org.apache.commons.compress.archivers.zip.X5455_ExtendedTimestamp;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** What an archive holds, as lines that are equal for two archives which unpack alike. */
final class Unpacked {
    private Unpacked() {}

    /** GNU tar's list of names, modes, owners, sizes, times and links, and then a hash of all contents. */
    static List<String> tarGz(byte[] archive) throws IOException, InterruptedException {
        Path file = Files.write(Leftovers.directory("archive").resolve("a.tar.gz"), archive);
        List<String> lines =
                new ArrayList<>(new String(tar(file, "-tv"), ISO_8859_1).lines().toList());
        lines.add(DigestUtils.sha256Hex(tar(file, "-xO")));
        return lines;
    }

    /** Git puts a time after 2038 into a signed field of 32 bits, so such dates are compared without it. */
    static List<String> zip(byte[] archive, boolean withTimes) throws IOException {
        List<String> lines = new ArrayList<>();
        try (ZipFile zip = ZipFile.builder().setByteArray(archive).get()) {
            for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
                byte[] content = zip.getInputStream(entry).readAllBytes();
                CRC32 crc = new CRC32();
                crc.update(content);
                assertThat(entry.getCrc()).isEqualTo(crc.getValue());
                String name = new String(entry.getRawName(), ISO_8859_1);
                boolean utf8 = (entry.getGeneralPurposeBit().usesUTF8ForNames()
                                || entry.getExtraField(UnicodePathExtraField.UPATH_ID) != null)
                        && name.chars().anyMatch(c -> c > 127);
                // Git gives only links and executable files a mode.
                int mode = !entry.isDirectory() && (entry.getUnixMode() & 0100) != 0 ? entry.getUnixMode() : 0;
                X5455_ExtendedTimestamp time =
                        (X5455_ExtendedTimestamp) entry.getExtraField(X5455_ExtendedTimestamp.HEADER_ID);
                lines.add("%s %s %o %s %s"
                        .formatted(
                                name,
                                utf8,
                                mode,
                                withTimes ? time.getModifyTime().getValue() : "",
                                DigestUtils.sha256Hex(content)));
            }
        }
        lines.add(new String(archive, archive.length - 40, 40, ISO_8859_1));
        return lines;
    }

    private static byte[] tar(Path file, String action) throws IOException, InterruptedException {
        Process tar = new ProcessBuilder("tar", action, "--full-time", "--utc", "-zf", file.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        byte[] output = tar.getInputStream().readAllBytes();
        assertThat(tar.waitFor()).isZero();
        return output;
    }
}
