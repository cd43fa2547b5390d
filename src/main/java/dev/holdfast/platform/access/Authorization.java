package dev.holdfast.platform.access;

import io.quarkus.arc.Unremovable;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.context.Dependent;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.container.ResourceInfo;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;

/** The filter that enforces {@link Needs} before a body is read. It also gives resource methods their {@link Caller}. */
@Singleton
class Authorization {
    @ServerRequestFilter(priority = Priorities.AUTHORIZATION, nonBlocking = true)
    void enforce(ResourceInfo resource, RoutingContext request) {
        Needs needs = resource.getResourceMethod().getAnnotation(Needs.class);
        if (needs == null) {
            throw new IllegalStateException(resource.getResourceMethod() + " lacks @Needs, so nobody may call it");
        }
        if (needs.unlimited()) {
            Caller.of(request).requireUnlimitedAdmin();
        } else {
            Caller.of(request).require(needs.value());
        }
    }

    @Produces
    @Dependent
    @Unremovable
    Caller caller(RoutingContext request) {
        return Caller.of(request);
    }
}
