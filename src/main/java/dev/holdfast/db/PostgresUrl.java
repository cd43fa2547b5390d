package dev.holdfast.db;

import dev.holdfast.config.Secret;
import io.vertx.pgclient.PgConnectOptions;

/** Reads a {@code postgresql://user:password@host:port/db} URL. */
public final class PostgresUrl {
    private PostgresUrl() {}

    public static PgConnectOptions parse(Secret url) {
        return PgConnectOptions.fromUri(url.reveal());
    }
}
