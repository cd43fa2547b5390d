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
 * @param chosen if not, the name is only assumed, and the first write that creates a branch chooses
 */
record DefaultBranch(String name, boolean chosen) {
    static DefaultBranch of(Repository repository) {
        return new DefaultBranch(repository.defaultBranch(), repository.defaultBranchChosen());
    }

    boolean is(RefName ref) {
        return ref.value().equals(Constants.R_HEADS + name);
    }

    /** What it is once one write has made these changes. Among several first branches, a customary name wins. */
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
