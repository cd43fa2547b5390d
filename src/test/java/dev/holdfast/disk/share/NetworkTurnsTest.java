package dev.holdfast.disk.share;

import static dev.holdfast.platform.async.Unis.just;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.RepositoryId;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class NetworkTurnsTest {
    private final NetworkTurns turns = new NetworkTurns();

    @Test
    @Timeout(60)
    void waitingBlocksNoThreadAndEachSeesThoseThatHadATurn() {
        CompletableFuture<Boolean> begun = new CompletableFuture<>();
        CompletableFuture<Relatives> slowWork = new CompletableFuture<>();
        CompletableFuture<Relatives> slow = take("slow", relatives -> {
            begun.complete(true);
            return Uni.createFrom().completionStage(slowWork);
        });
        begun.join();
        CompletableFuture<Relatives> impatient = take("impatient", relatives -> just(relatives));
        CompletableFuture<Relatives> last = take("last", relatives -> just(relatives));

        slow.cancel(false);
        impatient.cancel(false);
        assertThat(last).isNotDone();
        slowWork.completeExceptionally(new IllegalStateException());

        assertThat(last.join().others()).containsExactly(Path.of("slow"));
    }

    private CompletableFuture<Relatives> take(String replica, Function<Relatives, Uni<Relatives>> work) {
        Relatives parent = new Relatives(new RepositoryId(1), List.of(Path.of("parent")), List.of());
        return turns.take(NetworkTurns.Activity.FORKING, Path.of(replica), parent, work)
                .subscribeAsCompletionStage();
    }
}
