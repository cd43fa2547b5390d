package dev.holdfast.store.nodes;

import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/**
 * The guard for settings that an older node would ignore, such as a limit on who may write. They cannot be stored until an upgrade is
 * complete. An older node counts unless it has stopped in good order, since one that is merely silent may come back and take writes.
 */
@Singleton
public class MixedVersions {
    private final Database database;
    private final NodesTable nodes;

    MixedVersions(Database database, NodesTable nodes) {
        this.database = database;
        this.nodes = nodes;
    }

    /** Fails with {@code invalid_state} if a node below the level may be running. {@code feature} is a noun, such as "rules". */
    public Uni<Void> requireNone(FeatureLevel level, String feature) {
        return nodes.firstOlder(database, level)
                .invoke(older -> older.ifPresent(node -> {
                    throw ErrorCode.INVALID_STATE.because(
                            "The node " + node + " runs an older version of Holdfast, which would ignore " + feature
                                    + ". Upgrade every node first, or forget one that is gone for good.");
                }))
                .replaceWithVoid();
    }
}
