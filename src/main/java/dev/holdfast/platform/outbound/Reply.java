package dev.holdfast.platform.outbound;

import io.vertx.core.buffer.Buffer;

/** What came of a request to an {@link Endpoint}. */
public sealed interface Reply {
    /** A whole answer, of any status. */
    record Answered(int status, Buffer body) implements Reply {}

    /** No usable answer came. The reason is words such as "did not answer within 5 seconds", and holds no part of the URL. */
    record Failed(String reason) implements Reply {}
}
