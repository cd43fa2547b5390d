package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.platform.async.Unis;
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
        calls.putAll(WireNames.index(callBeans, DeclaredTypes::requestOf));
        transfers.putAll(WireNames.index(transferBeans, DeclaredTypes::requestOf));
    }

    Class<?> callType(String name) {
        return DeclaredTypes.requestOf(handlerFor(calls, name));
    }

    Class<? extends Transfer> transferType(String name) {
        return DeclaredTypes.requestOf(handlerFor(transfers, name)).asSubclass(Transfer.class);
    }

    // A wire name belongs to one type of call, and so to the handler that takes that type.
    @Override
    @SuppressWarnings("unchecked")
    public <T> Uni<T> call(Call<T> call) {
        return Unis.<T>deferred(
                        () -> ((CallHandler<Call<T>, T>) handlerFor(calls, WireNames.of(call.getClass()))).handle(call))
                .onFailure()
                .transform(Problem::of);
    }

    @Override
    @SuppressWarnings("unchecked") // As for a call.
    public Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input) {
        return deferred(() -> ((TransferHandler<Transfer>) handlerFor(transfers, WireNames.of(transfer.getClass())))
                        .open(transfer, input))
                .onFailure()
                .transform(Problem::of);
    }

    private static <H> H handlerFor(Map<String, H> handlers, String name) {
        H handler = handlers.get(name);
        if (handler == null) {
            throw PeerProtocol.mayBeOlder("does not know this request");
        }
        return handler;
    }
}
