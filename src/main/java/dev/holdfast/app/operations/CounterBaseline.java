package dev.holdfast.app.operations;

import dev.holdfast.peer.CircuitState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.nodes.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.scheduler.Scheduled;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * The counters' first value, zero, which is registered before they count anything. Prometheus sees no increase in a series that first
 * appears with a value, so an alert would otherwise miss the first failure of each kind.
 */
@Singleton
class CounterBaseline {
    private final MeterRegistry metrics;
    private final Membership membership;
    private final ClusterStorage storage;

    CounterBaseline(MeterRegistry metrics, Membership membership, ClusterStorage storage) {
        this.metrics = metrics;
        this.membership = membership;
        this.storage = storage;
    }

    void register(@Observes StartupEvent event, Instance<JobHandler> handlers) {
        zero("holdfast.keep.around.requested", "source", "other");
        zero("holdfast.keep.around.created", "source", "other");
        zero("holdfast.lease.attempts", "result", "taken", "held", "unavailable");
        zero("holdfast.git.bytes", "direction", "in", "out");
        zero("holdfast.replica.damage", "state", "missing", "corrupt", "ahead");
        metrics.counter("holdfast.write.fenced");
        metrics.counter("holdfast.housekeeping.pruned.objects");
        metrics.summary("holdfast.write.batch.requests");
        for (String service : List.of("advertisement", "git-upload-pack", "git-receive-pack")) {
            metrics.counter("holdfast.git.requests", "service", service, "outcome", "ok");
        }
        handlers.forEach(handler -> metrics.counter("holdfast.job.runs", "kind", handler.kind(), "outcome", "done"));
        registerNodes();
    }

    @Scheduled(every = "10s")
    void registerNodes() {
        for (Node node : membership.members()) {
            // This creates the node's guard, which registers the circuit's gauges.
            storage.of(node.name());
            for (Cause cause : Cause.values()) {
                metrics.counter("holdfast.storage.failures", "node", node.name(), "cause", cause.label());
            }
            for (CircuitState state : CircuitState.values()) {
                metrics.counter("holdfast.storage.circuit.changes", "node", node.name(), "state", state.label());
            }
        }
    }

    private void zero(String counter, String label, String... values) {
        for (String value : values) {
            metrics.counter(counter, label, value);
        }
    }
}
