package dev.holdfast.peer;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Effect;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;

/**
 * The form of storage requests between nodes. Everything travels within the peers' TLS.
 *
 * <ul>
 *   <li>A call is a POST of its JSON.
 *   <li>A transfer sends its JSON, whose length is in a header. It waits for the response's head, and only then sends its input.
 *   <li>A failure is a header of a response whose status is not 200. Once a transfer has begun, a failure is a trailer.
 * </ul>
 *
 * <p>The other node may run a newer version. So unknown fields are ignored, and an unknown error code is taken for {@code
 * unavailable}. A node that cannot read a request says that nothing was changed, so that the sender can try another node.
 */
@Singleton
public class PeerProtocol {
    static final String CALLS = "/peer/calls/";
    static final String TRANSFERS = "/peer/transfers/";
    /** Names the node that the caller means, so that two nodes with one URL never count as two replicas. */
    static final String RECIPIENT = "Holdfast-Recipient";

    static final String REQUEST_ID = "Holdfast-Request-Id";
    static final String REQUEST_LENGTH = "Holdfast-Request-Length";
    /** Identifies a transfer, so that the calling node can report its client's progress to {@link RelayedReaders}. */
    static final String TRANSFER_ID = "Holdfast-Transfer-Id";

    static final String FAILURE = "Holdfast-Failure";

    /** How {@link Effect#NOTHING} is spelled among a failure's fields on the wire. */
    private static final String NOTHING_CHANGED = "unchanged";

    private final ObjectMapper json;

    PeerProtocol(ObjectMapper json) {
        this.json = json.copy()
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS);
    }

    record WireFailure(
            String code,
            String detail,
            Map<String, Object> fields,
            long retryAfterMillis,
            boolean ofNode,
            boolean ofRequest) {}

    public Buffer encode(Object value) {
        try {
            return Buffer.buffer(json.writeValueAsBytes(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public <T> T decode(Buffer bytes, Class<? extends T> type) {
        try {
            return json.readValue(bytes.getBytes(), type);
        } catch (IOException e) {
            String detail = "A peer sent something that is not a " + type.getSimpleName() + ".";
            throw Cause.UNAVAILABLE.because(detail).blaming(Blame.NODE);
        }
    }

    /** Like {@link #decode}, but for a request. No handler has seen the request yet, so a failure has changed nothing. */
    <T> T decodeRequest(Buffer bytes, Class<? extends T> type) {
        try {
            return json.readValue(bytes.getBytes(), type);
        } catch (IOException e) {
            throw mayBeOlder("cannot read the request " + WireNames.of(type));
        }
    }

    /** The refusal of a request that only a newer node may understand. */
    static Problem mayBeOlder(String symptom) {
        String detail =
                "A node " + symptom + ", so it may run an older version. Try again when all nodes are upgraded.";
        return Cause.UNAVAILABLE.because(detail).nothingChanged();
    }

    /** The one JSON value that a transfer gives as its output. */
    public <T> Uni<T> result(Multi<Buffer> output, Class<T> type) {
        return output.collect().<Buffer>in(Buffer::buffer, Buffer::appendBuffer).map(bytes -> decode(bytes, type));
    }

    /** The form in which a failure travels in a header, or as part of an answer. */
    public String encodeFailure(Problem problem) {
        Problem sent = problem.effect() == Effect.NOTHING ? problem.with(NOTHING_CHANGED, true) : problem;
        long retryAfter = sent.retryAfter().toMillis();
        boolean ofNode = sent.blame() == Blame.NODE;
        WireFailure failure = new WireFailure(
                sent.code().label(), sent.detail(), sent.fields(), retryAfter, ofNode, sent.blame() == Blame.REQUEST);
        return Base64.getEncoder().encodeToString(encode(failure).getBytes());
    }

    public Problem decodeFailure(String encoded) {
        WireFailure failure = decode(Buffer.buffer(Base64.getDecoder().decode(encoded)), WireFailure.class);
        Problem problem = EnumLabels.find(failure.code(), ErrorCode.class)
                .orElse(ErrorCode.UNAVAILABLE)
                .because(failure.detail())
                .retryAfter(Duration.ofMillis(failure.retryAfterMillis()));
        for (Map.Entry<String, Object> field : failure.fields().entrySet()) {
            problem = field.getKey().equals(NOTHING_CHANGED)
                    ? problem.nothingChanged()
                    : problem.with(field.getKey(), field.getValue());
        }
        if (failure.ofRequest()) {
            return problem.blaming(Blame.REQUEST);
        }
        return failure.ofNode() ? problem.blaming(Blame.NODE) : problem;
    }
}
