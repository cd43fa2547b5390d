package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** This node's storage, without its guard. It hands each call or transfer to the handler for that request. */
@Singleton
class LocalStorage implements Storage {
    private final Instance<CallHandler<?, ?>> callBeans;
    private final Instance<TransferHandler<?>> transferBeans;
    private final Map<String, CallHandler<?, ?>> calls = new ConcurrentHashMap<>();
    private final Map<String, TransferHandler<?>> transfers = new ConcurrentHashMap<>();

    LocalStorage(Instance<CallHandler<?, ?>> callBeans, Instance<TransferHandler<?>> transferBeans) {
        this.callBeans = callBeans;
        this.transferBeans = transferBeans;
    }

    /** Handlers make storage calls themselves, so they depend on this class, and cannot be looked up in its constructor. */
    void findHandlers(@Observes @Priority(0) StartupEvent start) {
        calls.putAll(WireNames.index(callBeans, CallHandler::type));
        transfers.putAll(WireNames.index(transferBeans, TransferHandler::type));
    }

    Class<? extends Call<?>> callType(String name) {
        return handlerFor(calls, name).type();
    }

    Class<? extends Transfer> transferType(String name) {
        return handlerFor(transfers, name).type();
    }

    @Override
    public <T> Uni<T> call(Call<T> call) {
        return deferred(() -> handle(handlerFor(calls, WireNames.of(call.getClass())), call))
                .map(call.answerType()::cast)
                .onFailure()
                .transform(Problem::of);
    }

    @Override
    public Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input) {
        return deferred(() -> open(handlerFor(transfers, WireNames.of(transfer.getClass())), transfer, input))
                .onFailure()
                .transform(Problem::of);
    }

    private static <C extends Call<T>, T> Uni<T> handle(CallHandler<C, T> handler, Call<?> call) {
        return handler.handle(handler.type().cast(call));
    }

    private static <X extends Transfer> Uni<Multi<Buffer>> open(
            TransferHandler<X> handler, Transfer transfer, Multi<Buffer> input) {
        return handler.open(handler.type().cast(transfer), input);
    }

    private static <H> H handlerFor(Map<String, H> handlers, String name) {
        H handler = handlers.get(name);
        if (handler == null) {
            throw Cause.UNAVAILABLE
                    .because(
                            "A node does not know this request, so it may run an older version. Try again when all nodes are upgraded.")
                    .nothingChanged();
        }
        return handler;
    }
}
