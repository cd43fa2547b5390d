package dev.holdfast.platform.outbound;

import io.vertx.core.buffer.Buffer;

/** What came of a request to an {@link Endpoint}. */
public sealed interface Reply {
    /** A whole answer, of any status. */
    record Answered(int status, Buffer body) implements Reply {}

    /** @param reason words that follow the service's name, such as "did not answer within 5 seconds". They hold no part of the URL */
    record Failed(String reason) implements Reply {}
}
