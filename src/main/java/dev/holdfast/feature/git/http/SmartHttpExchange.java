package dev.holdfast.feature.git.http;

import dev.holdfast.feature.git.GitService;
import dev.holdfast.feature.git.protocol.GitOutput;
import dev.holdfast.feature.git.protocol.GitRequest;
import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.feature.git.protocol.StartDeadline;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.ProblemResponses;
import dev.holdfast.platform.http.Streams;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One smart HTTP request and its response, translated to and from the {@link GitService}. The response's head goes out with the first
 * bytes of the answer, so a failure before those bytes still gets its own status.
 */
final class SmartHttpExchange implements GitOutput {
    private static final String UPLOAD_PACK = "git-upload-pack";
    private static final String RECEIVE_PACK = "git-receive-pack";

    private final HttpServerRequest request;
    private final HttpServerResponse response;
    private final MeterRegistry metrics;
    private final boolean advertisement;
    private final String service;
    private final Multi<Buffer> body;

    /** Checks the request, and pauses its body. The action is the part of the path that follows the repository. */
    SmartHttpExchange(HttpServerRequest request, String action, MeterRegistry metrics) {
        this.request = request;
        this.response = request.response();
        this.metrics = metrics;
        this.advertisement = action.equals("info/refs");
        this.service = advertisement ? Objects.toString(request.getParam("service"), "") : action;
        if (!service.equals(UPLOAD_PACK) && !service.equals(RECEIVE_PACK)) {
            throw Input.invalid(
                    "service", "must be " + UPLOAD_PACK + " or " + RECEIVE_PACK + ": only smart HTTP is served");
        }
        HttpMethod expected = advertisement ? HttpMethod.GET : HttpMethod.POST;
        if (!request.method().equals(expected)) {
            throw ProblemResponses.wrongMethod(List.of(expected.name()));
        }
        // A browser asks before it sends this type to another site, so a foreign page cannot push as the user.
        if (!advertisement && !header("Content-Type").startsWith(contentType("request"))) {
            throw Input.invalid("Content-Type", "must be " + contentType("request"));
        }
        this.body = advertisement ? Multi.createFrom().empty() : Streams.body(request);
    }

    /** Calls the service that the client asked for. The result is the bytes that end the response. */
    Uni<Buffer> passTo(GitService git, Caller caller, RepositoryId id, StartDeadline deadline) {
        boolean version2 = List.of(header("Git-Protocol").split(":", -1)).contains("version=2");
        boolean gzip = header("Content-Encoding").toLowerCase(Locale.ROOT).endsWith("gzip");
        Multi<Buffer> input = body.invoke(chunk -> countBytes("in", chunk));
        GitRequest call = new GitRequest(caller, id, version2, gzip, input, this, deadline);
        boolean push = service.equals(RECEIVE_PACK);
        Uni<Buffer> answer =
                advertisement ? git.advertise(call, push) : push ? git.receivePack(call) : git.uploadPack(call);
        return answer.invoke(last -> {
            setHeaders(false);
            countBytes("out", last);
        });
    }

    @Override
    public Uni<Void> write(Multi<Buffer> chunks) {
        setHeaders(true);
        Multi<Buffer> framed = advertisement ? withPreamble(chunks) : chunks;
        return Streams.write(framed.invoke(chunk -> countBytes("out", chunk)), response);
    }

    @Override
    public boolean offer(Buffer packet) {
        if (response.closed() || response.ended() || response.writeQueueFull()) {
            return false;
        }
        setHeaders(true);
        response.write(packet);
        return true;
    }

    @Override
    public long bytesWritten() {
        return response.bytesWritten();
    }

    @Override
    public String explain(String operation, Problem problem) {
        return problem.code().label() + ": " + ProblemResponses.inBand(operation, problem);
    }

    void countOutcome(@Nullable Throwable failure) {
        String outcome = failure == null ? "ok" : codeOf(failure).label();
        String kind = advertisement ? "advertisement" : service;
        metrics.counter("holdfast.git.requests", "service", kind, "outcome", outcome)
                .increment();
    }

    private static ErrorCode codeOf(Throwable failure) {
        return Problem.find(failure).map(Problem::code).orElse(ErrorCode.INTERNAL);
    }

    /** Over HTTP, a list of refs begins by naming its service. That line joins the first chunk, so that the head waits for the refs. */
    private Multi<Buffer> withPreamble(Multi<Buffer> refs) {
        Buffer preamble = Packets.line("# service=" + service).appendBuffer(Packets.flush());
        AtomicBoolean first = new AtomicBoolean(true);
        return refs.map(chunk -> first.getAndSet(false) ? Packets.join(List.of(preamble, chunk)) : chunk);
    }

    private void setHeaders(boolean streamed) {
        if (!response.headWritten()) {
            response.setChunked(streamed || response.isChunked())
                    .putHeader("Content-Type", contentType(advertisement ? "advertisement" : "result"))
                    .putHeader("Cache-Control", "no-store")
                    // If nginx buffered the response, it would hold back keep-alives and progress.
                    .putHeader("X-Accel-Buffering", "no");
        }
    }

    private String contentType(String kind) {
        return "application/x-" + service + "-" + kind;
    }

    private String header(String name) {
        return Objects.toString(request.getHeader(name), "");
    }

    private void countBytes(String direction, Buffer chunk) {
        metrics.counter("holdfast.git.bytes", "direction", direction).increment(chunk.length());
    }
}
