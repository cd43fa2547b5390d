package dev.holdfast.feature.cluster;

import dev.holdfast.harness.Cluster;

/** The base of the tests that {@link ThreeNodesIT} runs. Each of them begins with a whole cluster, and all but the last must leave it so. */
public abstract class OnThreeNodes {
    private static Cluster shared;

    protected final Cluster cluster = wholeCluster();

    static void start() {
        shared = Cluster.start(3, node -> node.env("HOLDFAST_STOP_DELAY", "0s"));
    }

    static void stop() {
        shared.close();
    }

    private static Cluster wholeCluster() {
        Watch.wholeness(shared.nodes());
        return shared;
    }
}
