package dev.holdfast.platform.outbound;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Finds the addresses of hosts. The JDK's resolver blocks, and cannot be given up. So each host that is being looked up has one thread to
 * itself, and no number of hosts with a dead name server holds up another host. Thread-safe.
 */
final class HostResolver {
    private final Executor threads = Executors.newCachedThreadPool(new DefaultThreadFactory("holdfast-resolver", true));
    private final Map<String, CompletableFuture<List<InetAddress>>> running = new ConcurrentHashMap<>();

    /** Answers in the caller's Vert.x context, if it has one. */
    Future<List<InetAddress>> resolve(String host) {
        CompletableFuture<List<InetAddress>> fresh = new CompletableFuture<>();
        CompletableFuture<List<InetAddress>> lookUp = running.putIfAbsent(host, fresh);
        if (lookUp == null) {
            lookUp = fresh;
            threads.execute(() -> lookUp(host, fresh));
        }
        Context caller = Vertx.currentContext();
        return caller == null ? Future.fromCompletionStage(lookUp) : Future.fromCompletionStage(lookUp, caller);
    }

    private void lookUp(String host, CompletableFuture<List<InetAddress>> result) {
        try {
            result.complete(List.of(InetAddress.getAllByName(host)));
        } catch (UnknownHostException | RuntimeException e) {
            result.completeExceptionally(e);
        } finally {
            running.remove(host);
        }
    }
}
