package dev.holdfast.store.nodes;

import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Settings;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The decision whether a starting process may join the cluster, made from the nodes that are on record. */
public sealed interface JoinCheck {
    /** The process may join, as a new node or as the node that it was before. */
    record Join() implements JoinCheck {}

    /** The disk is on record under another name, which the process replaces. That is how a lone node joins a cluster. */
    record Rename(String from) implements JoinCheck {}

    /** The name is on record with another disk, so the replicas on that disk are gone. */
    record NewDisk() implements JoinCheck {}

    /** A conflicting process may be alive, or may have died moments ago. If the conflict lasts, the start fails with the refusal. */
    record Wait(BadSetting refusal) implements JoinCheck {}

    /** Decides. {@code withAnotherKey} names the nodes that last started with a different cluster secret. */
    static JoinCheck of(Settings.Node self, UUID diskId, List<Node> members, List<String> withAnotherKey) {
        Optional<Node> byName =
                members.stream().filter(node -> node.name().equals(self.name())).findFirst();
        Optional<Node> byDisk =
                members.stream().filter(node -> node.diskId().equals(diskId)).findFirst();
        Optional<Node> earlier = byDisk.or(() -> byName);
        if (byName.isPresent() && !byName.equals(earlier)) {
            String owner = earlier.orElseThrow().name();
            throw new BadSetting(
                    "HOLDFAST_NODE_NAME", "is another node's: this data directory belongs to " + owner + ".");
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
            // If name and disk both match, the lock on the data directory has already shown that the earlier process is
            // gone.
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
