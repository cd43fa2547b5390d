package dev.holdfast.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The file {@code holdfast-replica}, which records whose replica a directory is and which version it has reached. Its one line reads {@code
 * 2 <id> <origin> <generation> <nonce> <refs> <digest> <CRC of the line>}. The line has a fixed length within one sector, so it can be
 * rewritten in place without tearing. Format 1 has no digest and no CRC, so its refs count as unchecked.
 *
 * @param origin the nonce of generation 0, which tells apart two repositories that were given the same ID
 * @param digest the checksum of the refs at that version. It means nothing while the refs are {@code UNCHECKED}
 * @param partial whether the refs were cleared or never written, and no rebuild has finished since. Such refs say nothing about the
 *     repository. They are also {@code UNCHECKED}, and the line has {@code partial} in place of {@code <refs>}
 */
public record Stamp(RepositoryId id, long origin, Version version, Refs refs, long digest, boolean partial) {
    public static final String FILE = "holdfast-replica";

    private static final String PARTIAL = "partial";
    private static final int LENGTH = 128;
    private static final String FIELDS =
            " (\\d{1,18}) (-?\\d{1,19}) (\\d{1,18}) (-?\\d{1,19}) (synced|unsynced|unchecked|partial)";
    private static final Pattern FORMAT_1 = Pattern.compile("1" + FIELDS + " *\n");
    private static final Pattern FORMAT_2 = Pattern.compile("2" + FIELDS + " ([0-9a-f]{16}) [0-9a-f]{8} *\n");

    /** How far the refs on disk can be trusted to be those of the version. */
    public enum Refs {
        SYNCED,
        /** The refs are written but not synced. They can be trusted only as long as the process that wrote them lives. */
        UNSYNCED,
        /** The refs must be compared with PostgreSQL's before they are used. */
        UNCHECKED
    }

    /** Reads a directory's stamp. Returns empty if the stamp is absent or damaged. */
    public static Optional<Stamp> read(Path directory) throws IOException {
        try (InputStream in = Files.newInputStream(directory.resolve(FILE))) {
            byte[] content = in.readNBytes(LENGTH);
            String text = new String(content, UTF_8);
            Matcher line = FORMAT_2.matcher(text);
            if (!line.matches()) {
                Matcher oldLine = FORMAT_1.matcher(text);
                return oldLine.matches() ? Optional.of(of(oldLine, Refs.UNCHECKED, 0)) : Optional.empty();
            }
            String label = line.group(5);
            Refs refs = label.equals(PARTIAL) ? Refs.UNCHECKED : Input.constant("refs", label, Refs.class);
            // Formatting the stamp again computes the CRC, so the comparison checks the stored one.
            return Optional.of(of(line, refs, HexFormat.fromHexDigitsToLong(line.group(6))))
                    .filter(stamp -> Arrays.equals(stamp.bytes(), content));
        } catch (NoSuchFileException | NumberFormatException unreadable) {
            return Optional.empty();
        }
    }

    private static Stamp of(Matcher line, Refs refs, long digest) {
        RepositoryId id = new RepositoryId(Long.parseLong(line.group(1)));
        long origin = Long.parseLong(line.group(2));
        Version version = new Version(Long.parseLong(line.group(3)), Long.parseLong(line.group(4)));
        return new Stamp(id, origin, version, refs, digest, line.group(5).equals(PARTIAL));
    }

    /** Writes this stamp into a directory that is not open as a replica. */
    public void write(Path directory) throws IOException {
        DurableFiles.replace(directory.resolve(FILE), out -> out.write(bytes()));
    }

    public boolean belongsTo(RepositoryId repository, long repositoryOrigin) {
        return id.equals(repository) && origin == repositoryOrigin;
    }

    public Stamp with(Refs trust) {
        return new Stamp(id, origin, version, trust, digest, partial && trust == Refs.UNCHECKED);
    }

    /** The stamp for refs that have just been written, and are not yet synced. */
    public Stamp at(Version newVersion, long newDigest) {
        return new Stamp(id, origin, newVersion, Refs.UNSYNCED, newDigest, false);
    }

    public Stamp withoutRefs() {
        return new Stamp(id, origin, version, Refs.UNCHECKED, digest, true);
    }

    public byte[] bytes() {
        String fields = "2 " + id + " " + origin + " " + version.generation() + " " + version.nonce() + " "
                + (partial ? PARTIAL : EnumLabels.of(refs)) + " "
                + HexFormat.of().toHexDigits(digest);
        String line = fields + " " + Checksums.crc(fields);
        return (line + " ".repeat(LENGTH - 1 - line.length()) + "\n").getBytes(UTF_8);
    }
}
