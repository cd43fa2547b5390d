package dev.holdfast.feature.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.store.catalog.CatalogRows;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.nodes.Node;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class AssignmentTest {
    private static final long GENERATION = 5;
    private static final Duration REPLACE_AFTER = Duration.ofMinutes(10);
    private static final Duration LONG = Duration.ofHours(1);

    @Test
    void aRepositoryAtItsFactorNeedsNothing() {
        Assignment assignment = decide(2, List.of(current("a"), current("b")), up("a"), up("b"), up("c"));

        assertThat(assignment.vacancies()).isZero();
        assertThat(assignment.surplus()).isEmpty();
    }

    @Test
    void vacanciesGoOnlyToHealthyNodesOfTheVirtualStorageThatAreNotDraining() {
        Node elsewhere = new Node("e", "archive", null, UUID.randomUUID(), Duration.ZERO, false, false);

        Assignment assignment = decide(
                5, List.of(current("a")), up("a"), up("b"), away("c", Duration.ofSeconds(6)), draining("d"), elsewhere);

        assertThat(assignment.candidates()).containsExactly("b");
        assertThat(assignment.vacancies()).isEqualTo(1);
    }

    @Test
    void nothingIsAddedWithoutACurrentReplicaToCopy() {
        assertThat(decide(2, List.of(current("a"), stale("b")), away("a", LONG), up("b"), up("c"))
                        .vacancies())
                .isZero();
    }

    @Test
    void aNodeIsReplacedOnlyAfterItHasBeenAwayLongEnough() {
        List<Replica> replicas = List.of(current("a"), current("b"));

        assertThat(decide(2, replicas, up("a"), away("b", Duration.ofMinutes(9)), up("c"))
                        .vacancies())
                .isZero();
        assertThat(decide(2, replicas, up("a"), away("b", REPLACE_AFTER), up("c"))
                        .vacancies())
                .isEqualTo(1);
    }

    @Test
    void aNodeThatHasJustStartedTakesNoOtherForGone() {
        assertThat(NodeRoster.of(List.of(up("a"), away("b", LONG)), REPLACE_AFTER, Duration.ofSeconds(5))
                        .staying())
                .contains("b");
    }

    @Test
    void aReplicaWithNowhereToGoStays() {
        Assignment assignment =
                decide(3, List.of(current("a"), current("b"), current("c")), up("a"), draining("b"), away("c", LONG));

        assertThat(assignment.vacancies()).isZero();
        assertThat(assignment.surplus()).isEmpty();
    }

    @Test
    void aReplicaGoesOnlyWhenThoseThatRemainAreCurrentVotingAndReachable() {
        Replica unproven = new Replica("c", GENERATION, true, false, ReplicaState.SOUND, null);
        Replica corrupt = new Replica("c", GENERATION, true, true, ReplicaState.CORRUPT, null);
        for (Replica unfit : List.of(stale("c"), unproven, corrupt)) {
            assertThat(decide(2, List.of(current("a"), current("b"), unfit), draining("a"), up("b"), up("c"))
                            .surplus())
                    .isEmpty();
        }
        List<Replica> replicas = List.of(current("a"), current("b"), current("c"));

        assertThat(decide(2, replicas, draining("a"), up("b"), away("c", Duration.ofSeconds(6)))
                        .surplus())
                .isEmpty();
        assertThat(decide(2, replicas, draining("a"), up("b"), up("c")).retired())
                .containsExactly("a");
    }

    @Test
    void aLowerFactorGivesUpTheWorstReplicasAndThenTheLastInOrder() {
        List<Replica> replicas = List.of(stale("a"), current("b"), current("c"), current("d"));

        assertThat(decide(2, replicas, up("a"), up("b"), up("c"), up("d")).retired())
                .containsExactly("a", "d");
    }

    @Test
    void aReplicaThatWasBeingGivenUpIsTakenBackBeforeAnotherIsCopied() {
        Replica retired = new Replica("b", GENERATION, false, false, ReplicaState.SOUND, null);

        Assignment assignment = decide(2, List.of(current("a"), retired), up("a"), up("b"), up("c"));

        assertThat(assignment.reinstated()).containsExactly("b");
        assertThat(assignment.vacancies()).isZero();
    }

    @Test
    void aRepositoryWithAReplicaAheadOfTheDatabaseIsLeftAlone() {
        Replica ahead = new Replica("b", GENERATION, true, true, ReplicaState.AHEAD, null);

        assertThat(decide(1, List.of(current("a"), ahead), up("a"), draining("b"), up("c"))
                        .surplus())
                .isEmpty();
    }

    @Test
    void aForeignDirectoryOnlyRulesOutItsNode() {
        Replica foreign = new Replica("b", -1, true, false, ReplicaState.AHEAD, null);

        Assignment assignment = decide(2, List.of(current("a"), foreign), up("a"), up("b"), up("c"));

        assertThat(assignment.vacancies()).isEqualTo(1);
        assertThat(assignment.candidates()).containsExactly("c");
        assertThat(decide(2, List.of(current("a"), foreign, current("c")), up("a"), up("b"), up("c"))
                        .retired())
                .containsExactly("b");
    }

    private static Assignment decide(int factor, List<Replica> replicas, Node... members) {
        Repository repository =
                CatalogRows.repository(new RepositoryId(1), new Version(GENERATION, 1), "main", true, factor);
        return Assignment.of(new Placement(repository, replicas), NodeRoster.of(List.of(members), REPLACE_AFTER, LONG));
    }

    private static Replica current(String node) {
        return new Replica(node, GENERATION, true, true, ReplicaState.SOUND, null);
    }

    private static Replica stale(String node) {
        return new Replica(node, GENERATION - 1, true, true, ReplicaState.SOUND, null);
    }

    private static Node up(String name) {
        return away(name, Duration.ZERO);
    }

    private static Node away(String name, Duration silence) {
        return new Node(name, "default", null, UUID.randomUUID(), silence, false, false);
    }

    private static Node draining(String name) {
        return new Node(name, "default", null, UUID.randomUUID(), Duration.ZERO, false, true);
    }
}
