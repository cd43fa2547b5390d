package dev.holdfast.platform.logging;

import io.quarkus.opentelemetry.runtime.QuarkusContextStorage;
import io.quarkus.vertx.core.runtime.VertxMDC;
import io.quarkus.vertx.core.runtime.context.VertxContextSafetyToggle;
import io.smallrye.common.vertx.VertxContext;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.impl.ContextInternal;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The ID of the request that the running code works for, which every log line shows. The ID lives in the request's own Vert.x context, and
 * the clients of PostgreSQL, Redis and peers answer on that context. So the ID has to be handed on only where work leaves the context: to a
 * worker thread, a batch, a peer or a job.
 */
public final class RequestId {
    public static final String HEADER = "X-Request-Id";

    private static final String LOG_FIELD = "request_id";
    private static final Pattern FIT_FOR_LOG = Pattern.compile("[\\w.:=+/-]{1,128}");
    private static final int MAX_JOINED_LENGTH = 1024;

    private RequestId() {}

    /** The client's own ID if it is fit for a log, and else a new one. */
    public static String orNew(@Nullable String offered) {
        return offered != null && FIT_FOR_LOG.matcher(offered).matches()
                ? offered
                : HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    /** Null in work that no request caused. */
    public static @Nullable String current() {
        return VertxMDC.INSTANCE.get(LOG_FIELD);
    }

    /** Sets the ID of the current context, or of the thread if it has no context. Null or empty removes the ID. */
    public static void set(@Nullable String id) {
        if (id == null || id.isEmpty()) {
            VertxMDC.INSTANCE.remove(LOG_FIELD);
        } else {
            VertxMDC.INSTANCE.put(LOG_FIELD, id);
        }
    }

    /** Starts background work in a context of its own. */
    public static void runAs(Vertx vertx, String id, Runnable work) {
        Context own = fork(vertx.getOrCreateContext());
        VertxMDC.INSTANCE.put(LOG_FIELD, id, own);
        runOn(own, work);
    }

    /** Starts work that several requests share. Its ID is their IDs joined by commas, and it belongs to the first request's trace. */
    public static void runFor(List<Context> requests, Runnable work) {
        if (requests.size() <= 1) {
            runOn(requests.isEmpty() ? null : requests.get(0), work);
            return;
        }
        Context first = requests.get(0);
        StringBuilder ids = new StringBuilder();
        for (Context request : requests) {
            String id = VertxMDC.INSTANCE.get(LOG_FIELD, request);
            if (id != null && ids.length() + id.length() < MAX_JOINED_LENGTH) {
                ids.append(ids.isEmpty() ? "" : ",").append(id);
            }
        }
        Context shared = fork(first);
        // The tracing scope needs no closing, because it ends with the context.
        var unused = QuarkusContextStorage.INSTANCE.attach(shared, QuarkusContextStorage.getOtelContext(first));
        if (!ids.isEmpty()) {
            VertxMDC.INSTANCE.put(LOG_FIELD, ids.toString(), shared);
        }
        runOn(shared, work);
    }

    /** Runs the work in a request's context: at once if there is none or this is its event loop, and otherwise as a task. */
    public static void runOn(@Nullable Context request, Runnable work) {
        if (request == null) {
            work.run();
        } else {
            ((ContextInternal) request).emit(unused -> work.run());
        }
    }

    private static Context fork(Context context) {
        Context fork = VertxContext.createNewDuplicatedContext(VertxContext.getRootContext(context));
        VertxContextSafetyToggle.setContextSafe(fork, true);
        return fork;
    }
}
