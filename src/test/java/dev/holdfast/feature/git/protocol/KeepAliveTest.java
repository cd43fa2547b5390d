package dev.holdfast.feature.git.protocol;

import static dev.holdfast.platform.async.Unis.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.operators.multi.processors.UnicastProcessor;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An answer that comes from a peer is cut into chunks anywhere, and may pause or fail anywhere. */
class KeepAliveTest {
    private final Vertx vertx = Vertx.vertx();

    @AfterEach
    void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    @Test
    void aPauseInsideAPacketIsFilledBeforeThatPacket() {
        UnicastProcessor<String> answer = UnicastProcessor.create();
        answer.onNext("0008NAK\n0005\1" + "0009\1PA");
        StringBuffer received = relay(answer);

        await().untilAsserted(() -> assertThat(received).startsWith("0008NAK\n0005\1" + "0005\1"));
        answer.onNext("CK0000");
        answer.onComplete();
        assertThat(received).endsWith("0009\1PACK0000");
    }

    @Test
    void everyByteArrivesHoweverTheAnswerIsCut() {
        for (String answer : new String[] {"0008NAK\n0005\1" + "0009\1PACK0000", "0008NAK\nPACK with no packets"}) {
            assertThat(relay(Multi.createFrom().items(answer.split("", -1)))).hasToString(answer);
        }
    }

    @Test
    void aFailureIsToldOnTheSideBandOnlyIfThatIsOpen() {
        Problem failure = ErrorCode.INTERNAL.because("Why.");

        assertThat(relay(Multi.createFrom().item("0005\1").onCompletion().failWith(failure)))
                .hasToString("0005\1" + "000a\3Why.\n");
        assertThat(relay(Multi.createFrom().item("0008NAK\n").onCompletion().failWith(failure)))
                .hasToString("0008NAK\n");
    }

    @SuppressWarnings("JdkObsolete") // An event loop appends to the buffer while the test reads it.
    private StringBuffer relay(Multi<String> answer) {
        StringBuffer received = new StringBuffer();
        inBackground(new KeepAlive(vertx, new MemoryOutput(received)).relay(answer.map(Buffer::buffer)));
        return received;
    }

    private record MemoryOutput(StringBuffer received) implements GitOutput {
        @Override
        public Uni<Void> write(Multi<Buffer> chunks) {
            return chunks.invoke(chunk -> received.append(chunk)).onItem().ignoreAsUni();
        }

        @Override
        public boolean offer(Buffer packet) {
            received.append(packet);
            return true;
        }

        @Override
        public long bytesWritten() {
            return received.length();
        }

        @Override
        public String explain(String operation, Problem problem) {
            return problem.detail();
        }
    }
}
