package dev.holdfast.app.operations;

import io.micrometer.core.instrument.config.MeterFilter;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** A filter on the HTTP metrics' {@code method} label. A client can send any method, and each would otherwise become a new series. */
@Singleton
class MethodLabels {
    @Produces
    @Singleton
    MeterFilter onlyKnownMethods() {
        return MeterFilter.replaceTagValues(
                "method", method -> "other", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE");
    }
}
