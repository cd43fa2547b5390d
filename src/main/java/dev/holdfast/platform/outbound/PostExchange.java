package dev.holdfast.platform.outbound;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** One POST and its short answer. */
final class PostExchange {
    private static final int MAX_ANSWER_BYTES = 64 << 10;

    private final Connector connector;
    private final String json;
    private final Wanted wanted;
    private final Duration deadline;
    private final Promise<Reply> reply = Promise.promise();

    /** The answer's status, or 0 until its head has come. */
    private volatile int status;

    /** What the caller needs of the answer. The body is read either way, so that the connection can serve again. */
    enum Wanted {
        WHOLE_ANSWER,
        STATUS
    }

    PostExchange(Connector connector, String json, Wanted wanted, Duration deadline) {
        this.wanted = wanted;
        this.connector = connector;
        this.json = json;
        this.deadline = deadline;
    }

    Future<Reply> run(Future<List<InetAddress>> addresses) {
        addresses
                .compose(found -> connector.connect(found, reply.future()::isComplete))
                .compose(this::send)
                .timeout(deadline.toMillis(), TimeUnit.MILLISECONDS)
                .otherwise(failure -> new Reply.Failed(connector.reason(failure)))
                .onSuccess(reply::tryComplete);
        return reply.future()
                .map(outcome ->
                        wanted == Wanted.STATUS && status != 0 ? new Reply.Answered(status, Buffer.buffer()) : outcome);
    }

    private Future<Reply> send(HttpClientRequest request) {
        request.exceptionHandler(alsoFailsTheResponse -> {});
        // An exchange that is given up must not keep its connection. If it is given up already, nothing is sent.
        reply.future().onSuccess(outcome -> {
            if (outcome instanceof Reply.Failed) {
                request.reset();
            }
        });
        return reply.future().isComplete()
                ? reply.future()
                : request.putHeader("Content-Type", "application/json")
                        .send(json)
                        .compose(this::read);
    }

    private Future<Reply> read(HttpClientResponse response) {
        status = response.statusCode();
        Buffer body = Buffer.buffer();
        response.exceptionHandler(alsoFailsTheEnd -> {});
        response.handler(chunk -> {
            if (body.length() + chunk.length() > MAX_ANSWER_BYTES) {
                reply.tryComplete(new Reply.Failed("answered with more than " + (MAX_ANSWER_BYTES >> 10) + " KiB"));
            } else {
                body.appendBuffer(chunk);
            }
        });
        return response.end().map(ended -> new Reply.Answered(response.statusCode(), body));
    }
}
