package dev.holdfast.app.startup;

import dev.holdfast.platform.config.OperatorSettings;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.vertx.http.HttpServerStart;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.event.ObservesAsync;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import org.jboss.logging.Logger;

/** The log message that tells the operator where things are and what to try, once the node listens. */
@Singleton
class WelcomeMessage {
    private static final Logger LOG = Logger.getLogger(WelcomeMessage.class);

    private final StartupResult node;

    WelcomeMessage(StartupResult node) {
        this.node = node;
    }

    void warn(@Observes StartupEvent event) {
        node.warnings().forEach(LOG::warn);
    }

    void greet(@ObservesAsync HttpServerStart event) {
        LOG.infof(
                """
                Holdfast is running.

                  Console      %1$s/
                  API          %1$s/api/v1
                  Swagger UI   %1$s/q/swagger-ui
                  Health       %2$s/q/health
                  Admin token  %3$s

                Create a repository:

                  curl -H "Authorization: Bearer %4$s" -d '{"relative_path": "demo.git"}' %1$s/api/v1/repositories
                """,
                node.api().url(),
                node.management().url(),
                node.tokenFile().map(Path::toString).orElse("in " + OperatorSettings.ADMIN_TOKEN),
                node.tokenFile()
                        .map(file -> "$(cat '" + file.toString().replace("'", "'\\''") + "')")
                        .orElse("$" + OperatorSettings.ADMIN_TOKEN));
    }
}
