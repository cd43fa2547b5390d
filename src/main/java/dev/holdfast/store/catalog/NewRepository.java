package dev.holdfast.store.catalog;

import dev.holdfast.platform.errors.Input;
import java.time.Instant;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * The name and settings that are asked for when a repository is created, forked, imported, adopted or restored.
 *
 * @param defaultBranch null to let the first branch that is pushed become the default
 * @param expiresAt when the repository is to be deleted
 * @param actor who makes the repository, for its event. Null where these values make none, or an older node has asked
 */
public record NewRepository(
        RepositoryName name,
        @Nullable String defaultBranch,
        int replicationFactor,
        Lineage lineage,
        @Nullable Instant expiresAt,
        @Nullable String actor) {
    private static final int MAX_REPLICATION_FACTOR = 9;

    /** A repository that is related to no other, and does not expire. */
    public NewRepository(RepositoryName name, @Nullable String defaultBranch, int replicationFactor) {
        this(name, defaultBranch, replicationFactor, Lineage.NONE, null, null);
    }

    public NewRepository by(@Nullable String newActor) {
        return new NewRepository(name, defaultBranch, replicationFactor, lineage, expiresAt, newActor);
    }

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
