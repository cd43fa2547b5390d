package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.http.ApiTimes;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.util.RawParseUtils;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A commit as the API shows it. Git sets no limit on a commit's parents, message or names, so this view truncates them. */
@Schema(name = "Commit")
public record CommitView(
        Sha sha,
        List<Sha> parents,
        Sha tree,
        Signature author,
        Signature committer,
        String message,

        @Schema(
                nullable = true,
                description = "The OpenPGP, SSH or X.509 signature, unverified. Null if the commit is not signed.")
        @Nullable
        String signature,

        @Schema(
                nullable = true,
                description =
                        "The exact bytes that were signed, in Base64. Null if the commit is not signed, or if they are over 256 KiB.")
        @Nullable
        String signedPayload,

        @Schema(
                description =
                        "Whether any field was cut or left out for its size. `GET …/commits/{rev}/raw` has all of it.")
        boolean truncated) {
    private static final int MAX_PARENTS = 1000;
    private static final int MAX_MESSAGE = 256 << 10;
    private static final int MAX_NAME = 1024;
    private static final int MAX_SIGNATURE = 64 << 10;
    private static final int MAX_PAYLOAD = 256 << 10;
    private static final int LAST_YEAR = 9999;
    private static final byte[] PARENT = Constants.encodeASCII("parent ");

    /** An author or committer line. Old histories have malformed lines. What Git cannot read of one is shown as empty text or the epoch. */
    public record Signature(String name, String email, OffsetDateTime date) {
        private static final OffsetDateTime EPOCH = Instant.EPOCH.atOffset(ZoneOffset.UTC);
        private static final Signature UNREADABLE = new Signature("", "", EPOCH);
        private static final Pattern DATE = Pattern.compile("\\s*+(\\d++)\\s*+([+-]\\d++)");

        public static Signature of(Supplier<@Nullable PersonIdent> line) {
            try {
                PersonIdent person = line.get();
                return person == null
                        ? UNREADABLE
                        : new Signature(
                                person.getName(),
                                person.getEmailAddress(),
                                inRange(person.getWhenAsInstant(), person.getZoneId()));
            } catch (DateTimeException beyondAnyCalendar) {
                return UNREADABLE;
            }
        }

        /** As in Git, the last of several lines counts, and the date follows the line's last {@code >}. */
        private static Signature parse(List<String> lines) {
            String line = lines.isEmpty() ? "" : lines.get(lines.size() - 1);
            int open = line.indexOf('<');
            int close = line.indexOf('>', open);
            if (open < 0 || close < 0) {
                return UNREADABLE;
            }
            int nameEnd = open;
            while (nameEnd > 0 && " \t\r".indexOf(line.charAt(nameEnd - 1)) >= 0) {
                nameEnd--;
            }
            return new Signature(
                    line.substring(0, nameEnd),
                    line.substring(open + 1, close),
                    parseDate(line.substring(line.lastIndexOf('>') + 1)));
        }

        private static OffsetDateTime parseDate(String text) {
            Matcher date = DATE.matcher(text);
            try {
                return date.lookingAt()
                        ? inRange(Instant.ofEpochSecond(Long.parseLong(date.group(1))), parseOffset(date.group(2)))
                        : EPOCH;
            } catch (NumberFormatException | DateTimeException beyondAnyCalendar) {
                return EPOCH;
            }
        }

        /** An offset of over 18 hours becomes UTC. That leaves the instant as it is. */
        private static ZoneOffset parseOffset(String hoursAndMinutes) {
            try {
                int digits = Short.parseShort(hoursAndMinutes);
                return ZoneOffset.ofTotalSeconds(digits / 100 * 3600 + digits % 100 * 60);
            } catch (NumberFormatException | DateTimeException tooLarge) {
                return ZoneOffset.UTC;
            }
        }

        /** A date outside the range of RFC 3339 becomes the nearest date inside it. */
        private static OffsetDateTime inRange(Instant given, ZoneId zone) {
            Instant time = ApiTimes.inRange(given);
            OffsetDateTime local = OffsetDateTime.ofInstant(time, zone);
            return local.getYear() > LAST_YEAR ? time.atOffset(ZoneOffset.UTC) : local;
        }

        public Signature withinLimits() {
            return new Signature(truncate(name, MAX_NAME), truncate(email, MAX_NAME), date);
        }
    }

    public static CommitView read(ObjectReader reader, AnyObjectId id) throws IOException {
        return parse(id, CommitText.bytes(reader, id));
    }

    /** About how many characters this takes as JSON. A list adds these up to bound its page. */
    public int size() {
        return 300
                + parents.size() * (Constants.OBJECT_ID_STRING_LENGTH + 3)
                + author.name.length()
                + author.email.length()
                + committer.name.length()
                + committer.email.length()
                + message.length()
                + (signature == null ? 0 : signature.length())
                + (signedPayload == null ? 0 : signedPayload.length());
    }

    private static CommitView parse(AnyObjectId id, byte[] commit) {
        CommitText text = new CommitText(commit);
        List<Sha> parents = parents(commit);
        Signature author = Signature.parse(text.headers("author"));
        Signature committer = Signature.parse(text.headers("committer"));
        String message = text.message();
        String shown = truncate(message, MAX_MESSAGE);
        Optional<SignedCommit> signed = SignedCommit.split(commit);
        Optional<byte[]> payload = signed.map(SignedCommit::payload).filter(bytes -> bytes.length <= MAX_PAYLOAD);
        Optional<String> signature = signed.map(parts -> new String(parts.signature(), UTF_8));
        boolean truncated = parents.size() > MAX_PARENTS
                || text.isCut()
                || shown.length() < message.length()
                || !author.withinLimits().equals(author)
                || !committer.withinLimits().equals(committer)
                || signed.isPresent() != payload.isPresent()
                || signature.orElse("").length() > MAX_SIGNATURE;
        return new CommitView(
                Sha.of(id),
                parents.subList(0, Math.min(parents.size(), MAX_PARENTS)),
                Sha.of(ObjectId.fromString(commit, "tree ".length())),
                author.withinLimits(),
                committer.withinLimits(),
                shown,
                signature.map(whole -> truncate(whole, MAX_SIGNATURE)).orElse(null),
                payload.map(Base64.getEncoder()::encodeToString).orElse(null),
                truncated);
    }

    /** The parents are the lines right after the tree. Reads one more than the view shows. */
    private static List<Sha> parents(byte[] commit) {
        List<Sha> parents = new ArrayList<>(2);
        int value = RawParseUtils.match(commit, RawParseUtils.nextLF(commit, 0), PARENT);
        while (value >= 0 && parents.size() <= MAX_PARENTS) {
            parents.add(Sha.of(ObjectId.fromString(commit, value)));
            value = RawParseUtils.match(commit, RawParseUtils.nextLF(commit, value), PARENT);
        }
        return parents;
    }

    /** As much of a commit's or a tag's message as the API shows. */
    public static String truncateMessage(String message) {
        return truncate(message, MAX_MESSAGE);
    }

    private static String truncate(String text, int codePoints) {
        return text.length() <= codePoints || text.codePointCount(0, text.length()) <= codePoints
                ? text
                : text.substring(0, text.offsetByCodePoints(0, codePoints));
    }
}
