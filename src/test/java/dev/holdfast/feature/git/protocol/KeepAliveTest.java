package dev.holdfast.feature.git.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.platform.async.Streams;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.operators.multi.processors.UnicastProcessor;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An answer that comes from a peer is cut into chunks anywhere, and may pause anywhere. */
class KeepAliveTest {
    private final Vertx vertx = Vertx.vertx();

    @AfterEach
    void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    @Test
    void aPauseInsideAPacketIsFilledBeforeThatPacket() throws IOException {
        UnicastProcessor<String> answer = UnicastProcessor.create();
        answer.onNext("0008NAK\n0005\1" + "0009\1PA");
        try (InputStream in = serve(answer)) {
            assertThat(new String(in.readNBytes(18), ISO_8859_1)).isEqualTo("0008NAK\n0005\1" + "0005\1");
            answer.onNext("CK0000");
            answer.onComplete();
            assertThat(new String(in.readAllBytes(), ISO_8859_1)).endsWith("0009\1PACK0000");
        }
    }

    @Test
    void everyByteArrivesHoweverTheAnswerIsCut() throws IOException {
        for (String answer : new String[] {"0008NAK\n0005\1" + "0009\1PACK0000", "0008NAK\nPACK with no packets"}) {
            try (InputStream in = serve(Multi.createFrom().items(answer.split("", -1)))) {
                assertThat(new String(in.readAllBytes(), ISO_8859_1)).isEqualTo(answer);
            }
        }
    }

    private InputStream serve(Multi<String> answer) throws IOException {
        int port = vertx.createHttpServer()
                .requestHandler(request -> {
                    HttpServerResponse response = request.response().setChunked(true);
                    KeepAlive keepAlive = new KeepAlive(response, () -> {});
                    keepAlive
                            .during(vertx, Streams.write(keepAlive.between(answer.map(Buffer::buffer)), response))
                            .subscribe()
                            .with(done -> response.end());
                })
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
        URLConnection connection =
                URI.create("http://127.0.0.1:" + port).toURL().openConnection();
        connection.setReadTimeout(30_000);
        return connection.getInputStream();
    }
}
