package dev.holdfast.feature.history.blame;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.PathLookup;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.history.diff.RenameSource;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** Finds the versions of a file that a commit's parents have, by Git's rules. Not thread-safe. */
final class ParentVersions {
    private final ReadContext read;
    private final History history;
    private final PathLookup lookup;

    /** Whether the blamed file is a regular file or a symbolic link. Its history ends where it was anything else. */
    private final int type;

    ParentVersions(ReadContext read, FileMode mode) throws IOException {
        this.read = read;
        this.history = read.history();
        this.lookup = new PathLookup(read);
        this.type = typeOf(mode);
    }

    /**
     * The versions that may have given this one its lines, in the order of the parents and without repeated content. If a parent has the
     * same content, the first such parent is the only one. A parent that has it at the same path comes before one that has it elsewhere.
     */
    List<FileAtCommit> of(FileAtCommit child) throws IOException {
        int[] parents = history.parents(child.commit());
        if (parents.length > 0
                && !history.mayChange(child.commit(), child.path().bytes())) {
            return List.of(new FileAtCommit(parents[0], child.path(), child.blob()));
        }
        @Nullable FileAtCommit[] versions = new FileAtCommit[parents.length];
        for (boolean renamed : new boolean[] {false, true}) {
            for (int i = 0; i < parents.length; i++) {
                if (versions[i] == null) {
                    FileAtCommit version =
                            (renamed ? beforeRename(parents[i], child) : atSamePath(parents[i], child)).orElse(null);
                    if (version != null && version.blob().equals(child.blob())) {
                        return List.of(version);
                    }
                    versions[i] = version;
                }
            }
        }
        Set<ObjectId> seen = new HashSet<>();
        return Arrays.stream(versions)
                .filter(Objects::nonNull)
                .filter(version -> seen.add(version.blob()))
                .toList();
    }

    private Optional<FileAtCommit> atSamePath(int parent, FileAtCommit child) throws IOException {
        return lookup.find(history.tree(parent), child.path())
                .filter(entry -> typeOf(entry.mode()) == type)
                .map(Trees.Entry::id)
                .map(blob -> new FileAtCommit(parent, child.path(), blob));
    }

    private Optional<FileAtCommit> beforeRename(int parent, FileAtCommit child) throws IOException {
        return RenameSource.of(read, history.tree(parent), history.tree(child.commit()), child.path())
                .map(source -> new FileAtCommit(parent, new TreePath(source.path()), source.id()));
    }

    private static int typeOf(FileMode mode) {
        return mode.getBits() & FileMode.TYPE_MASK;
    }
}
