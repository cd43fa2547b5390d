package dev.holdfast.store.catalog;

import dev.holdfast.platform.errors.Input;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * The name and settings that are asked for when a repository is created, adopted or restored.
 *
 * @param defaultBranch null to let the first branch that is pushed become the default
 */
public record NewRepository(RepositoryName name, @Nullable String defaultBranch, int replicationFactor) {
    private static final int MAX_REPLICATION_FACTOR = 9;

    /** Accepts both {@code main} and {@code refs/heads/main}, and returns the short form. */
    public static String parseBranch(String text) {
        String name = text.startsWith(Constants.R_HEADS) ? text : Constants.R_HEADS + text;
        String branch = Input.refName("default_branch", name).value().substring(Constants.R_HEADS.length());
        if (branch.equals(Constants.HEAD) || branch.startsWith("-")) {
            throw Input.invalid("default_branch", "must be a name that git branch accepts");
        }
        return branch;
    }

    public static int parseFactor(long factor) {
        return (int) Input.between("replication_factor", factor, 1, MAX_REPLICATION_FACTOR);
    }
}
