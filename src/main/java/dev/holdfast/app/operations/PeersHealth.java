package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.peer.CircuitState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.store.nodes.Node;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;

/** A health check that shows, for each node including this one, the state of the circuit to it and whether its heartbeats go on. */
@Wellness
@Singleton
class PeersHealth implements AsyncHealthCheck {
    private final Membership membership;
    private final ClusterStorage storage;

    PeersHealth(Membership membership, ClusterStorage storage) {
        this.membership = membership;
        this.storage = storage;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        HealthCheckResponseBuilder response = HealthCheckResponse.named("peers").up();
        for (Node peer : membership.members()) {

            CircuitState circuit = storage.circuit(peer.name());
            response.withData(peer.name(), "circuit " + circuit.label() + absence(peer));
            if (circuit != CircuitState.CLOSED || !peer.healthy()) {
                response.down();
            }
        }
        return just(response.build());
    }

    private static String absence(Node peer) {
        if (peer.healthy()) {
            return "";
        }
        return peer.stopping()
                ? ", stopped"
                : ", silent for " + peer.silentFor().toSeconds() + " s";
    }
}
