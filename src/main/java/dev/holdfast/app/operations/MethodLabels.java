package dev.holdfast.app.operations;

import io.micrometer.core.instrument.config.MeterFilter;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** A request's method is the client's own text, and each new one would become a series of Quarkus's HTTP metrics. */
@Singleton
class MethodLabels {
    @Produces
    @Singleton
    MeterFilter onlyKnownMethods() {
        return MeterFilter.replaceTagValues(
                "method", method -> "other", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE");
    }
}
