package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Input;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which branches or tags a request asks for, and in what order.
 *
 * @param prefix what their full names begin with
 * @param at null for now
 */
record RefQuery(
        RepositoryId id,
        RefKind kind,
        String prefix,
        Order order,
        @Nullable Instant at) {
    /** How the OpenAPI document describes the parameters. */
    static final String PREFIX = "Only those whose short name begins with this text.";

    static final String NAME = "The short name. A slash may be written as `%2F`.";

    enum Order {
        NAME,
        LATEST
    }

    static RefQuery parse(ReadRequest request, RefKind kind, @Nullable String prefix, @Nullable String sort) {
        String start = prefix == null || prefix.isEmpty() ? "" : Input.line("prefix", prefix, RefName.MAX_BYTES);
        Order order = sort == null ? Order.NAME : Input.constant("sort", sort, Order.class);
        return new RefQuery(request.repository(), kind, kind.fullName(start), order, request.time());
    }
}
