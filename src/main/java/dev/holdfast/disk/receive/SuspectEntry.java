package dev.holdfast.disk.receive;

import java.util.function.Supplier;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.pack.PackLimits;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/**
 * A tree entry that has a {@link SpecialName}, and so may be a danger to whoever checks it out.
 *
 * @param type the {@link FileMode#TYPE_MASK} bits of the entry's mode
 */
record SuspectEntry(SpecialName meaning, String name, int type, ObjectId id) {
    /** The file is parsed in memory. The limit leaves room for some 100,000 submodules. */
    private static final int MAX_GITMODULES_BYTES = 16 << 20;

    /** This limit and the next are Git's own. Older versions of Git overflow beyond them. */
    private static final int MAX_GITATTRIBUTES_BYTES = 100 << 20;

    private static final int MAX_GITATTRIBUTES_LINE = 2047;

    /** Returns one suspect for each special name that the entry's name spells. Nearly all entries give none. */
    static List<SuspectEntry> of(CanonicalTreeParser entry) {
        return of(entry.getEntryPathBuffer(), entry.getEntryPathLength(), entry.getEntryRawMode(), entry::getEntryObjectId);
    }

    static List<SuspectEntry> of(byte[] path, int length, int mode, Supplier<ObjectId> id) {
        if (!SpecialName.isPossible(path, 0, length)) {
            return List.of();
        }
        String name = new String(path, 0, length, UTF_8);
        int type = mode & FileMode.TYPE_MASK;
        return Stream.of(SpecialName.values())
                .filter(meaning -> meaning.isSpelled(name))
                .map(meaning -> new SuspectEntry(meaning, name, type, id.get()))
                .toList();
    }

    boolean hasUsualName() {
        return name.equals(Constants.DOT_GIT_MODULES) || name.equals(Constants.DOT_GIT_ATTRIBUTES);
    }

    /** Whether {@link #danger} has to read the entry's object. */
    boolean isJudgedByContent() {
        return meaning != SpecialName.DOT_GIT && type == FileMode.TYPE_FILE;
    }

    /** Describes the entry's danger, if it has one, ending with {@code git fsck}'s name for that danger. */
    Optional<String> danger(ObjectReader reader, PackLimits limits) throws IOException {
        return switch (meaning) {
            case DOT_GIT -> Optional.of("stands for .git on some file systems (hasDotgit)");
            case GITMODULES ->
                switch (type) {
                    case FileMode.TYPE_FILE -> inGitmodules(reader.open(id), limits);
                    case FileMode.TYPE_SYMLINK -> Optional.of("is a symbolic link (gitmodulesSymlink)");
                    default -> Optional.of("is not a file (gitmodulesBlob)");
                };
            case GITATTRIBUTES ->
                switch (type) {
                    case FileMode.TYPE_FILE -> inGitattributes(reader.open(id));
                    // Git does not follow this link, and only warns of it.
                    case FileMode.TYPE_SYMLINK -> Optional.empty();
                    default -> Optional.of("is not a file (gitattributesBlob)");
                };
        };
    }

    private static Optional<String> inGitmodules(ObjectLoader file, PackLimits limits) throws IOException {
        if (file.getSize() > MAX_GITMODULES_BYTES) {
            return Optional.of("is larger than 16 MiB (gitmodulesLarge)");
        }
        limits.checkInMemory(file.getSize());
        return Gitmodules.danger(file.getCachedBytes(MAX_GITMODULES_BYTES));
    }

    /** Git reads the file only up to its first NUL. */
    private static Optional<String> inGitattributes(ObjectLoader file) throws IOException {
        if (file.getSize() > MAX_GITATTRIBUTES_BYTES) {
            return Optional.of("is larger than 100 MiB (gitattributesLarge)");
        }
        try (InputStream content = file.openStream()) {
            byte[] chunk = new byte[8192];
            int lineLength = 0;
            for (int count = content.read(chunk); count > 0; count = content.read(chunk)) {
                for (int i = 0; i < count; i++) {
                    if (chunk[i] == 0) {
                        return Optional.empty();
                    }
                    lineLength = chunk[i] == '\n' ? 0 : lineLength + 1;
                    if (lineLength > MAX_GITATTRIBUTES_LINE) {
                        return Optional.of("has a line of 2,048 bytes or more (gitattributesLineLength)");
                    }
                }
            }
        }
        return Optional.empty();
    }
}
