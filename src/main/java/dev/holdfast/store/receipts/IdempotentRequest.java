package dev.holdfast.store.receipts;

import dev.holdfast.platform.errors.Input;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.HeaderParam;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.jboss.resteasy.reactive.server.core.CurrentRequestManager;
import org.jspecify.annotations.Nullable;

/** The header {@code Idempotency-Key}, which a resource method takes as a {@code @BeanParam} and passes to {@link Idempotency#key}. */
public class IdempotentRequest {
    private static final String HEADER = "Idempotency-Key";
    private static final int MAX_KEY_BYTES = 255;

    @HeaderParam(HEADER)
    @Parameter(
            description =
                    "Any unique text of up to 255 bytes. For a day, the same request with this key is not made again, and gets its first answer.")
    @Nullable
    String key;

    final RoutingContext http = CurrentRequestManager.get().unwrap(RoutingContext.class);

    /** Null if the request has no key. Fails if the key is not valid. */
    public @Nullable String checkedKey() {
        return Input.optionalLine(HEADER, key, MAX_KEY_BYTES);
    }
}
