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
 * How storage requests look on the wire. A call is a POST of its JSON. A transfer sends its JSON, whose length is in a
 * header, waits for the response's head, and only then sends its input. A failure is a header of a response that is not
 * 200 or, once a transfer has begun, a trailer. All of it travels within the peers' TLS.
 *
 * <p>The other node may run a newer version. Its unknown fields are ignored, and an unknown error code is taken for {@code
 * unavailable}. A request that cannot be read is refused as unchanged, so that its sender can try another node.
 */
@Singleton
public class PeerProtocol {
    public static final String CALLS = "/peer/calls/";
    public static final String TRANSFERS = "/peer/transfers/";
    /** Names the node that is meant, so that two names with one URL never count as two copies. */
    public static final String RECIPIENT = "Holdfast-Recipient";

    public static final String REQUEST_ID = "Holdfast-Request-Id";
    public static final String REQUEST_LENGTH = "Holdfast-Request-Length";
    /** By this a relaying node tells {@link RelayedReaders} which transfer it means. */
    public static final String TRANSFER_ID = "Holdfast-Transfer-Id";

    public static final String FAILURE = "Holdfast-Failure";

    /** How {@link Effect#NOTHING} is spelled among a failure's fields on the wire. */
    private static final String NOTHING_CHANGED = "unchanged";

    private final ObjectMapper json;

    PeerProtocol(ObjectMapper json) {
        this.json = json.copy()
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS);
    }

    record WireFailure(String code, String detail, Map<String, Object> fields, long retryAfterMillis, boolean ofNode) {}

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
            throw Cause.UNAVAILABLE
                    .because("A peer sent something that is not a " + type.getSimpleName() + ".")
                    .blaming(Blame.NODE);
        }
    }

    /** As {@link #decode}, for a request that nothing has acted on yet. */
    public <T> T decodeRequest(Buffer bytes, Class<? extends T> type) {
        try {
            return json.readValue(bytes.getBytes(), type);
        } catch (IOException e) {
            throw Cause.UNAVAILABLE
                    .because("A node cannot read the request " + WireNames.of(type)
                            + ", so it may run an older version. Try again when all nodes are upgraded.")
                    .nothingChanged();
        }
    }

    /** The one JSON value that a transfer gives as its output. */
    public <T> Uni<T> result(Multi<Buffer> output, Class<T> type) {
        return output.collect().<Buffer>in(Buffer::buffer, Buffer::appendBuffer).map(bytes -> decode(bytes, type));
    }

    public String encodeFailure(Problem problem) {
        Problem sent = problem.effect() == Effect.NOTHING ? problem.with(NOTHING_CHANGED, true) : problem;
        WireFailure failure = new WireFailure(
                sent.code().label(),
                sent.detail(),
                sent.fields(),
                sent.retryAfter().toMillis(),
                sent.blame() == Blame.NODE);
        return Base64.getEncoder().encodeToString(encode(failure).getBytes());
    }

    Problem decodeFailure(String encoded) {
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
        return failure.ofNode() ? problem.blaming(Blame.NODE) : problem;
    }
}
