package dev.holdfast.browse;

import dev.holdfast.storage.Sha;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A commit as the API shows it. */
@Schema(name = "Commit")
public record CommitView(Sha sha, List<Sha> parents, Sha tree, Signature author, Signature committer, String message) {
    /** Who and when. Old history has lines that cannot be read, and those give empty text and the epoch. */
    public record Signature(String name, String email, OffsetDateTime date) {
        static Signature of(@Nullable PersonIdent person) {
            return person == null
                    ? new Signature("", "", Instant.EPOCH.atOffset(ZoneOffset.UTC))
                    : new Signature(
                            person.getName(),
                            person.getEmailAddress(),
                            person.getWhenAsInstant().atZone(person.getZoneId()).toOffsetDateTime());
        }
    }

    static CommitView of(RevCommit commit) {
        return new CommitView(
                Sha.of(commit),
                Stream.of(commit.getParents()).map(Sha::of).toList(),
                Sha.of(commit.getTree()),
                Signature.of(commit.getAuthorIdent()),
                Signature.of(commit.getCommitterIdent()),
                commit.getFullMessage());
    }
}
