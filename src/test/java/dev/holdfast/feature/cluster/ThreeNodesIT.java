package dev.holdfast.feature.cluster;

import dev.holdfast.damage.ClusterDamage;
import dev.holdfast.feature.authoring.ClusterWrites;
import dev.holdfast.feature.forks.ClusterForks;
import dev.holdfast.feature.history.ReviewTool;
import dev.holdfast.feature.sizes.ClusterQuotas;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestClassOrder;

/** The features' tests that need three nodes with default settings. They are nested in one class, so that the nodes start once. */
@Tag("slow")
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class ThreeNodesIT {
    @BeforeAll
    static void start() {
        OnThreeNodes.start();
    }

    @AfterAll
    static void stop() {
        OnThreeNodes.stop();
    }

    /** These come first, because they unpack every pack on the disks. */
    @Nested
    @Order(1)
    class Reviews extends ReviewTool {}

    /** One of these expects that no removal is outstanding anywhere. */
    @Nested
    @Order(2)
    class Forks extends ClusterForks {}

    @Nested
    class Quotas extends ClusterQuotas {}

    @Nested
    class Damage extends ClusterDamage {}

    /** These come last, because they leave a node dead. */
    @Nested
    @Order(Integer.MAX_VALUE)
    class Writes extends ClusterWrites {}
}
