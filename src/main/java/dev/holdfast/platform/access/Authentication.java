package dev.holdfast.platform.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.ProblemResponses;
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

/** Lets no request reach the API or Git without a valid token. */
@Singleton
class Authentication {
    private static final Pattern CREDENTIALS = Pattern.compile("(?i)(bearer|basic) +(\\S+) *");

    private final TokenVerifier verifier;

    Authentication(TokenVerifier verifier) {
        this.verifier = verifier;
    }

    void register(@Observes Router router) {
        router.route().order(HttpEdge.AUTHENTICATION_ORDER).handler(this::authenticate);
    }

    /** Quarkus holds a request paused until a handler asks for its body, so no byte is lost during the look-up. */
    private void authenticate(RoutingContext context) {
        // Routes are matched on this same path, with its escapes, dots and double slashes resolved.
        String path = context.normalizedPath();
        if (!path.startsWith(HttpEdge.API) && !path.startsWith("/git/")) {
            openToAll(context, path);
            return;
        }
        token(context.request().getHeader("Authorization"))
                .map(verifier::identify)
                .orElseGet(() -> ErrorCode.UNAUTHENTICATED
                        .because("Send a token, as `Authorization: Bearer <token>` or as the Basic password.")
                        .uni())
                .subscribe()
                .with(caller -> admit(context, caller), failure -> ProblemResponses.send(context, failure));
    }

    /** Such a path becomes a metric label as it was sent, so it has only one spelling. */
    private static void openToAll(RoutingContext context, String path) {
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
