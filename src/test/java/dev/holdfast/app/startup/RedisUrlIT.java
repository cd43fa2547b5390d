package dev.holdfast.app.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Fork;
import dev.holdfast.harness.Server;
import dev.holdfast.harness.Stores;
import dev.holdfast.platform.config.Secret;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.Request;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each form of the URL, with the client that a node uses and a real Redis. */
class RedisUrlIT {
    private static final Vertx VERTX = Vertx.vertx();
    private static final Stores STORES = Stores.withIsolatedRedis();
    private static final URI SERVER = URI.create(STORES.redisUrl());

    @AfterAll
    static void stop() throws Exception {
        result(VERTX.close());
        STORES.close();
    }

    @Test
    void theUserAnOddPasswordAndTheDatabaseReachRedis() throws Exception {
        STORES.redis(redis -> redis.aclSetUser("odd", "on", ">a+b$%/c", "~*", "+@all"));

        assertWrites("redis://odd:a+b$%25%2Fc@127.0.0.1:" + SERVER.getPort() + SERVER.getPath());
        assertWrites(STORES.redisUrl().replace("default:", ":"));
    }

    @Test
    void tlsTrustsOnlyTheGivenCertificateForItsOwnName() throws Exception {
        Certificate certificate = Certificate.create();
        String url = "rediss://" + SERVER.getUserInfo() + "@127.0.0.1:" + certificate.relay(VERTX, SERVER.getPort())
                + SERVER.getPath();

        assertWrites(url + "?cacert=" + certificate.file());
        assertThatThrownBy(() -> assertWrites(url)).hasMessageContaining("SSL");
        assertThatThrownBy(() -> assertWrites(url.replace("127.0.0.1", "localhost") + "?cacert=" + certificate.file()))
                .hasMessageContaining("SSL");
    }

    @Test
    void sentinelLeadsToTheMaster(@TempDir Path directory) throws Exception {
        int port = Fork.freePort();
        String password = SERVER.getUserInfo().replace("default:", "");
        Path config =
                Files.writeString(directory.resolve("sentinel.conf"), """
                bind 127.0.0.1
                port %s
                sentinel monitor leases 127.0.0.1 %s 1
                sentinel auth-pass leases %s
                """.formatted(port, SERVER.getPort(), password));
        Process sentinel = Server.sentinel(config);
        try {
            await().ignoreExceptions()
                    .untilAsserted(() -> assertWrites("redis-sentinel://:" + password + "@127.0.0.1:" + port
                            + SERVER.getPath() + "?master=leases"));
        } finally {
            sentinel.destroyForcibly().waitFor();
        }
    }

    private static void assertWrites(String url) throws Exception {
        Redis client = Redis.createClient(VERTX, new RedisUrl(new Secret(url)).options());
        String key = UUID.randomUUID().toString();
        try {
            result(client.send(Request.cmd(Command.SET, key, "value")));
        } finally {
            client.close();
        }
        assertThat(STORES.<String>redis(redis -> redis.get(key))).isEqualTo("value");
    }

    private static <T> T result(Future<T> future) throws Exception {
        return future.toCompletionStage().toCompletableFuture().get(10, TimeUnit.SECONDS);
    }
}
