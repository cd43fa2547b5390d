package dev.holdfast.write.commit;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.store.catalog.Repository;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;

/**
 * The branch that clones check out.
 *
 * @param name without {@code refs/heads/}
 * @param chosen false while the name is only assumed. The first write that creates a branch then chooses the default branch
 */
record DefaultBranch(String name, boolean chosen) {
    static DefaultBranch of(Repository repository) {
        return new DefaultBranch(repository.defaultBranch(), repository.defaultBranchChosen());
    }

    boolean is(RefName ref) {
        return ref.value().equals(Constants.R_HEADS + name);
    }

    /** The default branch after a write has made these changes. If the write creates several first branches, a customary name wins. */
    DefaultBranch after(List<RefChange> changes) {
        if (chosen) {
            return this;
        }
        List<String> created = changes.stream()
                .filter(change -> change.name().branch() && change.newSha() != null)
                .map(change -> change.name().value().substring(Constants.R_HEADS.length()))
                .toList();
        return Stream.concat(Stream.of(name, "master", "trunk"), created.stream())
                .filter(created::contains)
                .findFirst()
                .map(first -> new DefaultBranch(first, true))
                .orElse(this);
    }
}
