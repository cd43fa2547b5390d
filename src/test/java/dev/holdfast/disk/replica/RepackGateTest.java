package dev.holdfast.disk.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.Test;

class RepackGateTest {
    private final RepackGate gate = new RepackGate(new RepositoryId(7));

    @Test
    void noRepackBeginsUntilTheLastCopyHasEnded() throws IOException {
        gate.withoutNewRepacks(() -> {
            gate.withoutNewRepacks(this::assertRepackMustWait);
            assertRepackMustWait();
        });

        assertThat(gate.beginRepack()).isEmpty();
    }

    @Test
    void aCopyThatFailsHoldsNoRepackBack() {
        assertThatThrownBy(() -> gate.withoutNewRepacks(() -> {
                    throw new IOException("broken");
                }))
                .hasMessage("broken");

        assertThat(gate.beginRepack()).isEmpty();
    }

    @Test
    void aRunningRepackLearnsWhatThePartsOfACopyNeed() throws IOException {
        List<ObjectId> needed = gate.beginRepack();

        gate.withoutNewRepacks(() -> gate.recordDependencies(List.of(ObjectId.zeroId())));

        assertThat(needed).containsExactly(ObjectId.zeroId());
    }

    private void assertRepackMustWait() {
        assertThatThrownBy(gate::beginRepack)
                .isInstanceOfSatisfying(
                        Problem.class, problem -> assertThat(Cause.of(problem)).isEqualTo(Cause.CONTENDED));
    }
}
