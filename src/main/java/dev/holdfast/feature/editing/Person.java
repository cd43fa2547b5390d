package dev.holdfast.feature.editing;

import java.time.OffsetDateTime;
import org.eclipse.jgit.lib.PersonIdent;

/** The author or committer of a new commit, or the tagger of a new tag, checked. */
public record Person(String name, String email, OffsetDateTime date) {
    public PersonIdent ident() {
        return new PersonIdent(name, email, date.toInstant(), date.getOffset());
    }
}
