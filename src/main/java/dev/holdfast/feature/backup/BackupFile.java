package dev.holdfast.feature.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.jspecify.annotations.Nullable;

/**
 * The format of a backup, which is a plain Git bundle. The first entry in the bundle's list of refs is {@code HOLDFAST_BACKUP}, and points
 * at the {@link BackupManifest}. That name is not below {@code refs/}, so Git clones everything else. Every byte is checked: the pack by
 * its own checksum, the manifest by its ID, and the rest of the list by a digest in the manifest.
 *
 * <p>If the pack was written in several parts, the name of one more entry gives the number of objects in each.
 */
final class BackupFile {
    static final String SIGNATURE = "# v2 git bundle";

    private static final String MANIFEST = " HOLDFAST_BACKUP";
    private static final Pattern START = Pattern.compile(SIGNATURE + "\n([0-9a-f]{40})" + MANIFEST + "\n");
    private static final int START_BYTES = (SIGNATURE + "\n" + Sha.ZERO + MANIFEST + "\n").length();
    private static final String PARTS = " HOLDFAST_PARTS_OF_";
    private static final Pattern PARTS_ENTRY = Pattern.compile("[0-9a-f]{40}" + PARTS + "([1-9][0-9]{3,8})");
    private static final int MAX_LINE_BYTES = 4096;

    private BackupFile() {}

    /** What precedes the pack: the manifest's ID, the digest of the list of refs, and the size of the pack's parts if it has several. */
    record Header(ObjectId manifest, String listingDigest, OptionalInt partObjects) {}

    /** Only the entry's name matters, but Git requires it to point at some object of the pack. */
    static void writePartsEntry(ObjectId anyObject, int partObjects, OutputStream listing) throws IOException {
        listing.write((anyObject.name() + PARTS + partObjects + "\n").getBytes(UTF_8));
    }

    static void writeHeader(Path manifest, Path listing, OutputStream out) throws IOException {
        try (InputStream in = Files.newInputStream(manifest);
                ObjectInserter.Formatter ids = new ObjectInserter.Formatter()) {
            ObjectId id = ids.idFor(Constants.OBJ_BLOB, Files.size(manifest), in);
            out.write((SIGNATURE + "\n" + id.name() + MANIFEST + "\n").getBytes(UTF_8));
        }
        Files.copy(listing, out);
        out.write('\n');
    }

    /** Leaves the stream at the first byte of the pack. If the stream does not begin as a backup does, nothing is taken from it. */
    static Optional<Header> readHeader(BufferedInputStream in) throws IOException {
        in.mark(START_BYTES);
        Matcher start = START.matcher(new String(in.readNBytes(START_BYTES), UTF_8));
        if (!start.matches()) {
            in.reset();
            return Optional.empty();
        }
        MessageDigest digest = DigestUtils.getSha256Digest();
        OptionalInt partObjects = OptionalInt.empty();
        for (String line = requireLine(in); !line.isEmpty(); line = requireLine(in)) {
            digest.update((line + "\n").getBytes(UTF_8));
            Matcher parts = PARTS_ENTRY.matcher(line);
            if (parts.matches()) {
                partObjects = OptionalInt.of(Integer.parseInt(parts.group(1)));
            }
        }
        return Optional.of(new Header(ObjectId.fromString(start.group(1)), hex(digest), partObjects));
    }

    /** Returns null at the end of the stream. */
    static @Nullable String readLine(InputStream in) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0 && line.size() == 0) {
                return null;
            }
            if (next < 0 || line.size() == MAX_LINE_BYTES) {
                throw refused(next < 0 ? "it ends early" : "it has a line that is too long");
            }
            line.write(next);
        }
        return line.toString(UTF_8);
    }

    static String hex(MessageDigest digest) {
        return HexFormat.of().formatHex(digest.digest());
    }

    static Problem refused(String why) {
        return Input.invalid("body", "is not a whole backup or bundle: " + why);
    }

    /** Whether the problem refuses a part of the file, such as its pack, and does not yet say that of the request's body. */
    static boolean isFromInnerCheck(Problem problem) {
        return problem.code() == ErrorCode.INVALID_ARGUMENT
                && !"body".equals(problem.fields().get("field"));
    }

    static void requireEnd(InputStream in) throws IOException {
        if (in.read() >= 0) {
            throw refused("it goes on after its end");
        }
    }

    static String requireLine(InputStream in) throws IOException {
        String line = readLine(in);
        if (line == null) {
            throw refused("it ends early");
        }
        return line;
    }
}
