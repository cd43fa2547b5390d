package dev.holdfast.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.problem.Labels;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a replica says of itself, in the file {@code holdfast-replica}: one line of
 * {@code <format> <id> <origin> <generation> <nonce> <refs>}. It is padded to a fixed length within one sector, so it is
 * rewritten in place without tearing.
 *
 * @param partial its refs were cleared away or never written, and no rebuild has finished since, so they say nothing of the
 *     repository. They are {@code UNCHECKED} too, and the line has {@code partial} for {@code <refs>}
 */
public record Stamp(RepositoryId id, long origin, Version version, Refs refs, boolean partial) {
    public static final String FILE = "holdfast-replica";

    private static final String PARTIAL = "partial";
    private static final int LENGTH = 128;
    private static final Pattern LINE = Pattern.compile(
            "1 (\\d{1,18}) (-?\\d{1,19}) (\\d{1,18}) (-?\\d{1,19}) (synced|unsynced|unchecked|partial) *\n");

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
            Matcher line = LINE.matcher(new String(in.readNBytes(LENGTH), UTF_8));
            return line.matches()
                    ? Optional.of(new Stamp(
                            new RepositoryId(Long.parseLong(line.group(1))),
                            Long.parseLong(line.group(2)),
                            new Version(Long.parseLong(line.group(3)), Long.parseLong(line.group(4))),
                            line.group(5).equals(PARTIAL)
                                    ? Refs.UNCHECKED
                                    : Labels.parse("refs", line.group(5), Refs.class),
                            line.group(5).equals(PARTIAL)))
                    : Optional.empty();
        } catch (NoSuchFileException | NumberFormatException unreadable) {
            return Optional.empty();
        }
    }

    /** Stamps a directory that is not open. */
    public void write(Path directory) throws IOException {
        DurableFiles.replace(directory.resolve(FILE), out -> out.write(bytes()));
    }

    public boolean belongsTo(RepositoryId repository, long repositoryOrigin) {
        return id.equals(repository) && origin == repositoryOrigin;
    }

    Stamp with(Version newVersion, Refs newRefs) {
        return new Stamp(id, origin, newVersion, newRefs, partial && newRefs == Refs.UNCHECKED);
    }

    Stamp withoutRefs() {
        return new Stamp(id, origin, version, Refs.UNCHECKED, true);
    }

    byte[] bytes() {
        String line = "1 " + id + " " + origin + " " + version.generation() + " " + version.nonce() + " "
                + (partial ? PARTIAL : Labels.of(refs));
        return (line + " ".repeat(LENGTH - 1 - line.length()) + "\n").getBytes(UTF_8);
    }
}
