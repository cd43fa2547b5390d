package dev.holdfast.platform.outbound;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One request, up to the head of an answer that may be long. */
final class DownloadExchange {
    private final Connector connector;
    private final @Nullable Buffer body;
    private final Duration deadline;
    private final Promise<Download> download = Promise.promise();

    DownloadExchange(Connector connector, @Nullable Buffer body, Duration deadline) {
        this.connector = connector;
        this.body = body;
        this.deadline = deadline;
    }

    Future<Download> run(Future<List<InetAddress>> addresses) {
        addresses
                .compose(found -> connector.connect(found, download.future()::isComplete))
                .compose(this::send)
                .timeout(deadline.toMillis(), TimeUnit.MILLISECONDS)
                .onComplete(download::complete, failure -> download.fail(explain(failure)));
        return download.future();
    }

    private Future<Download> send(HttpClientRequest request) {
        request.exceptionHandler(alsoFailsTheResponse -> {});
        // The connection goes back to no pool, so closing it can never break another request.
        request.putHeader("Connection", "close");
        download.future().onFailure(givenUp -> request.connection().close());
        if (download.future().isComplete()) {
            return download.future();
        }
        return (body == null ? request.send() : request.send(body)).map(Download::new);
    }

    private Problem explain(Throwable failure) {
        Cause cause = Connector.isPermanent(failure) ? Cause.REFUSED : Cause.UNAVAILABLE;
        return cause.because("The server " + connector.reason(failure) + ".");
    }
}
