package dev.holdfast.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.refs.RefDigest;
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
 * What a replica says of itself, in the file {@code holdfast-replica}: one line of
 * {@code 2 <id> <origin> <generation> <nonce> <refs> <digest> <CRC of the line>}. It is padded to a fixed length within one sector,
 * so it is rewritten in place without tearing. Format 1 has no digest and no CRC, so its refs count as unchecked.
 *
 * @param digest the {@link RefDigest} of the refs at that version, unless they are {@code UNCHECKED}
 * @param partial its refs were cleared away or never written, and no rebuild has finished since, so they say nothing of the
 *     repository. They are {@code UNCHECKED} too, and the line has {@code partial} for {@code <refs>}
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
        /** They are right as long as the process that wrote them lives. */
        UNSYNCED,
        /** They must be compared with PostgreSQL's before use. */
        UNCHECKED
    }

    /** The stamp in a directory, unless it has none that can be read. */
    public static Optional<Stamp> read(Path directory) throws IOException {
        try (InputStream in = Files.newInputStream(directory.resolve(FILE))) {
            byte[] content = in.readNBytes(LENGTH);
            Matcher current = FORMAT_2.matcher(new String(content, UTF_8));
            if (current.matches()) {
                Refs refs = current.group(5).equals(PARTIAL)
                        ? Refs.UNCHECKED
                        : Input.constant("refs", current.group(5), Refs.class);
                // Writing it again gives the CRC that it should have.
                return Optional.of(of(current, refs, HexFormat.fromHexDigitsToLong(current.group(6))))
                        .filter(stamp -> Arrays.equals(stamp.bytes(), content));
            }
            Matcher first = FORMAT_1.matcher(new String(content, UTF_8));
            return first.matches() ? Optional.of(of(first, Refs.UNCHECKED, 0)) : Optional.empty();
        } catch (NoSuchFileException | NumberFormatException unreadable) {
            return Optional.empty();
        }
    }

    private static Stamp of(Matcher line, Refs refs, long digest) {
        return new Stamp(
                new RepositoryId(Long.parseLong(line.group(1))),
                Long.parseLong(line.group(2)),
                new Version(Long.parseLong(line.group(3)), Long.parseLong(line.group(4))),
                refs,
                digest,
                line.group(5).equals(PARTIAL));
    }

    /** Stamps a directory that is not open. */
    public void write(Path directory) throws IOException {
        DurableFiles.replace(directory.resolve(FILE), out -> out.write(bytes()));
    }

    public boolean belongsTo(RepositoryId repository, long repositoryOrigin) {
        return id.equals(repository) && origin == repositoryOrigin;
    }

    public Stamp with(Refs trust) {
        return new Stamp(id, origin, version, trust, digest, partial && trust == Refs.UNCHECKED);
    }

    /** After refs have been written, and not synced. */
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
