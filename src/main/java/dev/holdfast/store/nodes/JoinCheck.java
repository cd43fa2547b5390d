package dev.holdfast.store.nodes;

import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Settings;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Whether a starting process may join, decided from the members that there are. */
public sealed interface JoinCheck {
    /** It may, as a new member or as itself. */
    record Join() implements JoinCheck {}

    /** Its disk is known under another name, which it replaces: that is how a lone node joins a cluster. */
    record Rename(String from) implements JoinCheck {}

    /** Its name is known with another disk, so whatever that held is gone. */
    record NewDisk() implements JoinCheck {}

    /** Another process may be alive, or have died moments ago. If it stays so, the start fails. */
    record Wait(BadSetting refusal) implements JoinCheck {}

    /** The members named in {@code withAnotherKey} last started with another cluster secret. */
    static JoinCheck of(Settings.Node self, UUID diskId, List<Node> members, List<String> withAnotherKey) {
        Optional<Node> byName =
                members.stream().filter(node -> node.name().equals(self.name())).findFirst();
        Optional<Node> byDisk =
                members.stream().filter(node -> node.diskId().equals(diskId)).findFirst();
        Optional<Node> earlier = byDisk.or(() -> byName);
        if (byName.isPresent() && !byName.equals(earlier)) {
            throw new BadSetting(
                    "HOLDFAST_NODE_NAME",
                    "is another node's: this data directory belongs to "
                            + earlier.orElseThrow().name() + ".");
        }
        if (earlier.isPresent() && !earlier.get().virtualStorage().equals(self.virtualStorage())) {
            throw new BadSetting(
                    "HOLDFAST_VIRTUAL_STORAGE", "must stay " + earlier.get().virtualStorage() + " for this node.");
        }
        List<Node> others = members.stream()
                .filter(node -> !earlier.equals(Optional.of(node)))
                .toList();
        if (self.cluster() == null && !others.isEmpty()) {
            throw new BadSetting(
                    "HOLDFAST_NODE_URL",
                    "is unset, but this database has other nodes, such as "
                            + others.get(0).name() + ". Set it and HOLDFAST_CLUSTER_SECRET, or use another database.");
        }
        if (others.stream().anyMatch(node -> node.url() == null && node.healthy())) {
            return new Wait(new BadSetting(
                    "HOLDFAST_DATABASE_URL",
                    "is in use by a node that runs alone. Restart that node with HOLDFAST_NODE_URL first."));
        }
        Optional<Node> stranger = others.stream()
                .filter(node -> node.healthy() && withAnotherKey.contains(node.name()))
                .findFirst();
        if (stranger.isPresent()) {
            return new Wait(new BadSetting(
                    "HOLDFAST_CLUSTER_SECRET",
                    "differs from that of the running node " + stranger.get().name()
                            + ". Give every node the same. To change it, stop all nodes first."));
        }
        if (earlier.isEmpty() || byName.equals(byDisk)) {
            // With its own disk, the lock on the data directory has shown that the earlier process is gone.
            return new Join();
        }
        if (!earlier.get().silent()) {
            return new Wait(new BadSetting(
                    "HOLDFAST_NODE_NAME",
                    "clashes with the running node " + earlier.get().name()
                            + ". Give each process its own name and data directory."));
        }
        return byDisk.isPresent() ? new Rename(byDisk.get().name()) : new NewDisk();
    }
}
