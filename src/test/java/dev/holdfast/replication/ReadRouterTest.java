package dev.holdfast.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.Unis;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.CatalogRows;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.Repository;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The node named "self" is the preferred one, and the node named "down" is not healthy. */
class ReadRouterTest {
    private static final RepositoryId ID = new RepositoryId(1);
    private static final long LATEST = 5;
    private final Problem unreachable = Cause.UNAVAILABLE.because("Refused.").blaming(Blame.NODE);
    private final Problem silent = Cause.TIMEOUT.because("No answer.").blaming(Blame.NODE);
    private final Problem damaged = Cause.CORRUPT.because("Damaged.").blaming(Blame.REPLICA);

    private final Random random = new Random(1);
    private final List<String> asked = new ArrayList<>();

    @Test
    void healthCountsMostThenBeingCurrentThenStaying() {
        Replica leaving = new Replica("leaving", LATEST, false, false, ReplicaState.SOUND, null);

        assertThat(order(current("down"), sound("self", LATEST - 1), leaving, current("a")))
                .containsExactly("a", "leaving", "self", "down");
    }

    @Test
    void thePreferredNodeLeadsItsEqualsAndTheOthersShareTheLoad() {
        assertThat(Stream.generate(() -> order(current("a"), current("b"), current("self")))
                        .limit(50))
                .containsOnly(List.of("self", "a", "b"), List.of("self", "b", "a"));
    }

    @Test
    void aCorruptOrUncopiedReplicaIsTriedOnlyIfNoneIsCurrentAndOneThatIsAheadNever() {
        Replica corrupt = new Replica("corrupt", LATEST, true, true, ReplicaState.CORRUPT, null);
        Replica ahead = new Replica("ahead", LATEST, true, true, ReplicaState.AHEAD, null);
        Replica uncopied = sound("uncopied", -1);

        assertThat(order(corrupt, ahead, uncopied, current("down"))).containsExactly("down");
        assertThat(order(corrupt, ahead, uncopied)).containsExactlyInAnyOrder("corrupt", "uncopied");
    }

    @Test
    void theFirstAnswerEndsTheSearch() {
        assertThat(read(Map.of("a", unreachable))).isEqualTo("b");
        assertThat(asked).containsExactly("a", "b");
    }

    @Test
    void aDamagedReplicaIsPassedOver() {
        assertThat(read(Map.of("a", damaged, "b", silent))).isEqualTo("c");
    }

    @Test
    void aFaultOfTheRequestIsPassedOnAtOnce() {
        Problem notFound = ErrorCode.NOT_FOUND.because("No such commit.");

        assertThatThrownBy(() -> read(Map.of("a", notFound))).isSameAs(notFound);
        assertThat(asked).containsExactly("a");
    }

    @Test
    void whenEveryReplicaFailsTheMostTellingCauseIsGivenAndThisNodeIsNotBlamed() {
        assertThatThrownBy(() -> read(Map.of("a", damaged, "b", silent, "c", unreachable)))
                .matches(Problem.is(ErrorCode.TIMEOUT))
                .matches(failure -> !Problem.blamesNode(failure));
        assertThat(asked).containsExactly("a", "b", "c");
    }

    @Test
    void withNoReplicaToTryTheRepositoryIsUnavailable() {
        assertThatThrownBy(() ->
                        ReadRouter.tryInTurn(ID, List.of(), Unis::just).await().indefinitely())
                .matches(Problem.is(ErrorCode.UNAVAILABLE))
                .hasMessageContaining("Too few replicas");
    }

    /** Reads from a, b and c in turn. A node that has no failure answers with its name. */
    private String read(Map<String, Problem> failures) {
        return ReadRouter.<String>tryInTurn(ID, List.of("a", "b", "c"), node -> {
                    asked.add(node);
                    return failures.containsKey(node) ? failures.get(node).uni() : Unis.just(node);
                })
                .await()
                .indefinitely();
    }

    private List<String> order(Replica... replicas) {
        Repository repository = CatalogRows.repository(ID, new Version(LATEST, 1), "main", true, 3);
        return ReadRouter.order(
                new Placement(repository, List.of(replicas)), node -> !node.equals("down"), "self"::equals, random);
    }

    private static Replica current(String node) {
        return sound(node, LATEST);
    }

    private static Replica sound(String node, long generation) {
        return new Replica(node, generation, true, true, ReplicaState.SOUND, null);
    }
}
