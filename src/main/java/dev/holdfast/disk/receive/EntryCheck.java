package dev.holdfast.disk.receive;

import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.pack.PackOrigin;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.errors.CorruptObjectException;
import java.io.IOException;
import dev.holdfast.disk.replica.ObjectStore;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.FileMode;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The checks of {@link Quarantine}, for one entry of a tree that is still to be made. They let a request be refused by the name of its
 * field. Each gives the flaw in words that follow the entry's name.
 */
public final class EntryCheck {
    private EntryCheck() {}

    /** What is wrong with the name alone. */
    public static Optional<String> ofName(byte[] name, boolean isDirectory) {
        if (!SpecialName.isPossible(name, 0, name.length)) {
            return Optional.empty();
        }
        String text = new String(name, UTF_8);
        if (SpecialName.DOT_GIT.isSpelled(text)) {
            return Optional.of("stands for .git on some file systems");
        }
        if (isDirectory && Stream.of(SpecialName.values()).anyMatch(meaning -> meaning.isSpelled(text))) {
            return Optional.of("must be a file, since Git reads it as one");
        }
        try {
            ObjectForms.wellFormed().checkPathSegment(name, 0, name.length);
            return Optional.empty();
        } catch (CorruptObjectException e) {
            return Optional.of("cannot be the name of a file or a directory");
        }
    }

    /** What is wrong with an entry of this name, mode and content, such as a {@code .gitmodules} file that runs a command. Blocks. */
    public static Optional<String> ofEntry(ObjectStore store, ObjectReader reader, byte[] name, FileMode mode, ObjectId id)
            throws IOException {
        for (SuspectEntry suspect : SuspectEntry.of(name, name.length, mode.getBits(), () -> id)) {
            try (PackLimits limits = store.resources().limits(PackOrigin.CLIENT)) {
                Optional<String> danger = suspect.danger(reader, limits);
                if (danger.isPresent()) {
                    return danger;
                }
            }
        }
        return Optional.empty();
    }
}
