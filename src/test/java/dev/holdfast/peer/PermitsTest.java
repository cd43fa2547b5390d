package dev.holdfast.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PermitsTest {
    private final Permits permits = new Permits(1);

    @Test
    void aCallKeepsItsPermitAfterItsCallerHasGivenUp() {
        CompletableFuture<String> work = new CompletableFuture<>();
        run(Uni.createFrom().completionStage(work.minimalCompletionStage()))
                .subscribe()
                .with(unused -> {})
                .cancel();

        assertThat(next()).isEqualTo("refused");
        work.complete("done");
        assertThat(next()).isEqualTo("ran");
    }

    @Test
    void aFailureFreesThePermitOnce() {
        assertThatThrownBy(() -> run(Uni.createFrom().failure(new IllegalStateException()))
                        .await()
                        .indefinitely())
                .isInstanceOf(IllegalStateException.class);

        assertThat(next()).isEqualTo("ran");
        run(Uni.createFrom().nothing()).subscribe().with(unused -> {});
        assertThat(next()).isEqualTo("refused");
    }

    private String next() {
        return run(Uni.createFrom().item("ran")).await().indefinitely();
    }

    private Uni<String> run(Uni<String> call) {
        return permits.run(() -> call, () -> Uni.createFrom().item("refused"));
    }
}
