package dev.holdfast.feature.history;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.http.ApiTimes;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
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
                description =
                        "Whether the parents, the message, a name or an address was cut. `GET …/commits/{sha}/raw` has all of it.")
        boolean truncated) {
    private static final int MAX_PARENTS = 1000;
    private static final int MAX_MESSAGE = 256 << 10;
    private static final int MAX_NAME = 1024;
    private static final int LAST_YEAR = 9999;

    /** An author or committer line. Old histories have malformed lines, which are shown as empty text and the epoch. */
    public record Signature(String name, String email, OffsetDateTime date) {
        private static final Signature UNREADABLE = new Signature("", "", Instant.EPOCH.atOffset(ZoneOffset.UTC));

        public static Signature of(Supplier<@Nullable PersonIdent> line) {
            try {
                PersonIdent person = line.get();
                return person == null
                        ? UNREADABLE
                        : new Signature(person.getName(), person.getEmailAddress(), dateOf(person));
            } catch (DateTimeException beyondAnyCalendar) {
                return UNREADABLE;
            }
        }

        /** A date outside the range of RFC 3339 becomes the nearest date inside it. */
        private static OffsetDateTime dateOf(PersonIdent person) {
            Instant time = ApiTimes.inRange(person.getWhenAsInstant());
            OffsetDateTime local = time.atZone(person.getZoneId()).toOffsetDateTime();
            return local.getYear() > LAST_YEAR ? time.atOffset(ZoneOffset.UTC) : local;
        }

        public Signature withinLimits() {
            return new Signature(truncate(name, MAX_NAME), truncate(email, MAX_NAME), date);
        }
    }

    public static CommitView read(ObjectReader reader, AnyObjectId id) throws IOException {
        try (RevWalk walk = new RevWalk(reader)) {
            return of(walk.parseCommit(id));
        }
    }

    public static CommitView of(RevCommit commit) {
        Signature author = Signature.of(commit::getAuthorIdent);
        Signature committer = Signature.of(commit::getCommitterIdent);
        String message = commit.getFullMessage();
        String shown = truncateMessage(message);
        boolean truncated = commit.getParentCount() > MAX_PARENTS
                || shown.length() < message.length()
                || !author.withinLimits().equals(author)
                || !committer.withinLimits().equals(committer);
        List<Sha> parents =
                Stream.of(commit.getParents()).limit(MAX_PARENTS).map(Sha::of).toList();
        Sha tree = Sha.of(commit.getTree());
        return new CommitView(
                Sha.of(commit), parents, tree, author.withinLimits(), committer.withinLimits(), shown, truncated);
    }

    /** As much of a commit's or a tag's message as the API shows. */
    public static String truncateMessage(String message) {
        return truncate(message, MAX_MESSAGE);
    }

    private static String truncate(String text, int codePoints) {
        return text.codePointCount(0, text.length()) <= codePoints
                ? text
                : text.substring(0, text.offsetByCodePoints(0, codePoints));
    }
}
