package dev.holdfast.platform.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.ProblemResponses;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The token check that every request on the API port passes. It denies by default: a path needs a valid token unless it is one of
 * the {@link #PUBLIC_PATHS}, so a new route is closed until someone lists it here.
 */
@Singleton
class Authentication {
    private static final Pattern PUBLIC_PATHS = Pattern.compile(String.join(
            "|",
            // The console's page and files, which hold no data.
            "/",
            "/console/[a-z/-]+\\.(js|css|svg)",
            // The OpenAPI document, and the page that shows it.
            "/q/openapi(\\.json|\\.ya?ml)?/?",
            "/q/swagger-ui(/.*)?",
            // Peers prove who they are by TLS, and no token opens their routes.
            "/peer/.*"));

    private static final Pattern CREDENTIALS = Pattern.compile("(?i)(bearer|basic) +(\\S+) *");

    private static final String NO_TOKEN = "Send a token, as `Authorization: Bearer <token>` or as the Basic password.";

    private final TokenVerifier verifier;

    Authentication(TokenVerifier verifier) {
        this.verifier = verifier;
    }

    void register(@Observes Router router) {
        router.route().order(HttpEdge.AUTHENTICATION_ORDER).handler(this::authenticate);
    }

    /** Quarkus holds a request paused until a handler asks for its body, so no byte is lost during the look-up. */
    private void authenticate(RoutingContext context) {
        // The router matches this same path, with its escapes, dots and double slashes resolved.
        String path = context.normalizedPath();
        if (PUBLIC_PATHS.matcher(path).matches()) {
            admitWithoutToken(context, path);
            return;
        }
        Uni<Caller> identified = token(context.request().getHeader("Authorization"))
                .map(verifier::identify)
                .orElseGet(() -> ErrorCode.UNAUTHENTICATED.because(NO_TOKEN).uni());
        identified
                .subscribe()
                .with(caller -> admit(context, caller), failure -> ProblemResponses.send(context, failure));
    }

    /** A public path becomes a metric label just as it was sent. So only its normal spelling is served, or anyone could add labels. */
    private static void admitWithoutToken(RoutingContext context, String path) {
        if (path.equals(context.request().path())) {
            context.next();
        } else {
            ProblemResponses.send(
                    context, ErrorCode.NOT_FOUND.because("There is nothing at this spelling of the path."));
        }
    }

    private static void admit(RoutingContext context, Caller caller) {
        caller.attachTo(context);
        context.next();
    }

    private static Optional<String> token(@Nullable String header) {
        Matcher credentials = CREDENTIALS.matcher(Objects.toString(header, ""));
        if (!credentials.matches()) {
            return Optional.empty();
        }
        if (credentials.group(1).equalsIgnoreCase("bearer")) {
            return Optional.of(credentials.group(2));
        }
        try {
            String[] pair = new String(Base64.getDecoder().decode(credentials.group(2)), UTF_8).split(":", 2);
            return pair.length == 2 ? Optional.of(pair[1].strip()) : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
