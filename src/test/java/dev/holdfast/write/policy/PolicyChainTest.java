package dev.holdfast.write.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.write.policy.PolicyChain.Judgement;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PolicyChainTest {
    private static final RepositoryId ID = new RepositoryId(1);
    private static final Sha ONE = new Sha("1".repeat(40));
    private static final Sha TWO = new Sha("2".repeat(40));
    private static final RefChange BRANCH = new RefChange(new RefName("refs/heads/main"), ONE, TWO);
    private static final RefChange PIN_IMPORT = new RefChange(RefName.keepAround(ONE), null, ONE);

    private final PolicyChain policies =
            new PolicyChain(List.of(new ScopePolicy(), new KeepAroundRefPolicy()), null, null);

    @Test
    void aKeepAroundRefCanOnlyBeCreatedAtTheCommitThatItNames() {
        for (RefChange forbidden : List.of(
                new RefChange(RefName.keepAround(TWO), TWO, null),
                new RefChange(RefName.keepAround(TWO), TWO, TWO),
                new RefChange(RefName.keepAround(TWO), null, null),
                new RefChange(RefName.keepAround(TWO), TWO, ONE),
                new RefChange(RefName.keepAround(TWO), null, ONE),
                new RefChange(new RefName("refs/keep-around"), null, ONE))) {
            Judgement judgement = judge(Caller.ADMIN, false, BRANCH, forbidden, PIN_IMPORT);

            assertThat(judgement.allowed()).containsExactly(BRANCH, PIN_IMPORT);
            assertThat(judgement.refusals()).map(Refusal::name).containsExactly(forbidden.name());
        }
    }

    @Test
    void oneRefusalLeavesNothingOfAnAtomicWrite() {
        assertThat(judge(Caller.ADMIN, true, BRANCH, PIN_IMPORT).allowed()).hasSize(2);
        assertThat(judge(Caller.ADMIN, true, BRANCH, new RefChange(RefName.keepAround(ONE), ONE, null))
                        .allowed())
                .isEmpty();
    }

    @Test
    void aTokenThatMayNotWriteToTheRepositoryChangesNothing() {
        assertThatThrownBy(() -> judge(new Caller("reader", Scope.READ, null, null), false, BRANCH))
                .matches(Problem.is(ErrorCode.FORBIDDEN));
        assertThatThrownBy(
                        () -> judge(new Caller("other", Scope.WRITE, Set.of(new RepositoryId(2)), null), false, BRANCH))
                .matches(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND));
    }

    @Test
    void aChangeThatChangesNothingNeedsTheScopeButNoRightToItsRef() {
        RefChange same = new RefChange(BRANCH.name(), ONE, ONE);
        Caller agent = new Caller("agent", Scope.PUSH, null, List.of(new RefPattern("refs/heads/agent/*")));

        assertThat(judge(agent, true, same).allowed()).containsExactly(same);
        assertThat(judge(agent, true, BRANCH).allowed()).isEmpty();
        assertThatThrownBy(() -> judge(new Caller("reader", Scope.READ, null, null), true, same))
                .matches(Problem.is(ErrorCode.FORBIDDEN));
        Submission pinning =
                Submission.of(agent, ID, List.of(same), ObjectSource.NONE).withPin(Ownership.IMPORTED);
        assertThatThrownBy(() -> policies.judge(pinning).await().indefinitely())
                .matches(Problem.is(ErrorCode.FORBIDDEN));
    }

    @Test
    void manyChangesAreScannedOffTheEventLoopAndAnsweredOnIt() throws Exception {
        Vertx vertx = Vertx.vertx();
        try {
            CompletableFuture<List<Boolean>> answer = new CompletableFuture<>();
            vertx.runOnContext(unused -> ChangeScan.find(
                            Collections.nCopies(1000, BRANCH), change -> Optional.of(Context.isOnEventLoopThread()))
                    .map(onLoop -> List.of(onLoop.contains(true), Context.isOnEventLoopThread()))
                    .subscribe()
                    .with(answer::complete, answer::completeExceptionally));

            assertThat(answer.get()).containsExactly(false, true);
        } finally {
            vertx.close();
        }
    }

    private Judgement judge(Caller caller, boolean atomic, RefChange... changes) {
        return policies.judge(Submission.of(caller, ID, List.of(changes), ObjectSource.NONE)
                        .asPush(atomic, List.of()))
                .await()
                .indefinitely();
    }
}
