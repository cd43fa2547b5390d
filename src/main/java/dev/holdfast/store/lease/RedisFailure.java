package dev.holdfast.store.lease;

import io.vertx.redis.client.Response;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A command that Redis refused or did not answer. The message is a sentence, fit for a log and for a client. */
final class RedisFailure extends RuntimeException {
    /** Redis quotes the arguments of a command that it does not know. They are cut from the message, because a login's are secret. */
    private static final Pattern ARGUMENTS = Pattern.compile(", with args.*", Pattern.DOTALL);

    private final @Nullable String remedy;

    /** The errors that come from wrong settings. Neither a failover nor waiting will mend them. */
    private enum Misconfiguration {
        LOGIN("WRONGPASS|NOAUTH|ERR invalid password|ERR AUTH|DENIED", "Check the user and the password."),
        COMMANDS(
                "NOPERM|ERR unknown command|ACL failure|user executing the script",
                "Allow SELECT, PING, SET, GET, DEL, PEXPIRE and EVAL on the keys holdfast:lease:*."),
        CLUSTER(
                "MOVED|CLUSTERDOWN|not allowed in cluster mode",
                "Redis Cluster is not supported. Use one server, or Sentinel."),
        DATABASE("DB index", "Name a database that the server has."),
        MASTER("No such master|GET.MASTER.ADDR.BY.NAME", "Name a master that the sentinels monitor.");

        private final Pattern pattern;
        private final String remedy;

        Misconfiguration(String pattern, String remedy) {
            this.pattern = Pattern.compile(pattern);
            this.remedy = remedy;
        }
    }

    RedisFailure(Throwable cause) {
        super(describe(cause), null, false, false);
        this.remedy = remedyFor(cause);
    }

    /** What the operator must change, if the settings are at fault. Empty if the server's trouble may pass. */
    Optional<String> remedy() {
        return Optional.ofNullable(remedy);
    }

    private static String describe(Throwable cause) {
        if (cause instanceof TimeoutException) {
            return "Redis does not answer.";
        }
        return (cause instanceof Response ? "Redis refuses (" : "Redis does not answer (") + text(cause) + ").";
    }

    private static @Nullable String remedyFor(Throwable failure) {
        if (Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .anyMatch(CertificateException.class::isInstance)) {
            return "Its certificate is not trusted, or is for another name. Check the host, and cacert.";
        }
        return Stream.of(Misconfiguration.values())
                .filter(known -> known.pattern.matcher(text(failure)).find())
                .map(known -> known.remedy)
                .findFirst()
                .orElse(null);
    }

    private static String text(Throwable cause) {
        String message = Objects.toString(cause.getMessage(), cause.getClass().getSimpleName());
        String withoutArguments = ARGUMENTS.matcher(message).replaceFirst("");
        return withoutArguments.replaceAll("\\s+", " ").strip();
    }
}
