package dev.holdfast.operations;

import dev.holdfast.nodes.Membership;
import dev.holdfast.nodes.Node;
import dev.holdfast.storage.Circuit;
import dev.holdfast.storage.Storages;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;

/** This node's circuit to each member, itself included, and whether the member's heartbeat goes on. */
@Wellness
@Singleton
class PeersHealth implements AsyncHealthCheck {
    private final Membership membership;
    private final Storages storages;

    PeersHealth(Membership membership, Storages storages) {
        this.membership = membership;
        this.storages = storages;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        HealthCheckResponseBuilder response = HealthCheckResponse.named("peers").up();
        for (Node peer : membership.members()) {

            Circuit circuit = storages.circuit(peer.name());
            response.withData(peer.name(), "circuit " + circuit.label() + absence(peer));
            if (circuit != Circuit.CLOSED || !peer.healthy()) {
                response.down();
            }
        }
        return Uni.createFrom().item(response.build());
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
