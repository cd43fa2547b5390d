package dev.holdfast.store.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.app.embedded.Ports;
import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Fork;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Server;
import dev.holdfast.harness.Stores;
import dev.holdfast.platform.config.BadSetting;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the start makes of each kind of Redis. */
@Tag("slow")
class RedisCheckIT {
    private static final Vertx VERTX = Vertx.vertx();
    private static final Stores STORES = Stores.withIsolatedRedis();

    @AfterAll
    static void stop() {
        VERTX.close().toCompletionStage().toCompletableFuture().join();
        STORES.close();
    }

    @Test
    void aWrongPasswordStopsTheStartWithOneLine() {
        Node node = Node.on(STORES).env("HOLDFAST_REDIS_URL", as("default:hunter2"));

        assertThat(node.launch().awaitExit()).isEqualTo(2);
        assertThat(node.log())
                .hasLineCount(1)
                .contains("HOLDFAST_REDIS_URL", "WRONGPASS")
                .doesNotContain("hunter2");
    }

    @Test
    void noPasswordAndAnAbsentDatabaseAreNamed() {
        assertRefused(at("redis://127.0.0.1:" + STORES.redis().port()), "password");
        assertRefused(at(STORES.redisUrl().replaceFirst("\\d+$", "99999")), "Name a database");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-eval", "-set", "-pexpire", "-del", "-get", "-ping", "resetkeys"})
    void aMissingRightIsNamed(String rule) {
        STORES.redis(redis -> redis.aclSetUser("limited", "reset", "on", ">secret", "~*", "+@all", rule));

        assertRefused(at(as("limited:secret")), "Allow");
    }

    @Test
    void theRightsThatTheManualListsAreEnough() {
        String rules = "on >secret ~holdfast:lease:* +select +ping +set +get +del +pexpire +eval";
        STORES.redis(redis -> redis.aclSetUser("least", rules.split(" ")));

        assertThatCode(() -> check(at(as("least:secret"))).probe().await().indefinitely())
                .doesNotThrowAnyException();
    }

    @Test
    void anUntrustedCertificateIsNamed() throws Exception {
        RedisOptions options = at("rediss://127.0.0.1:"
                + Certificate.create().relay(VERTX, STORES.redis().port()));
        options.getNetClientOptions().setSsl(true).setHostnameVerificationAlgorithm("HTTPS");

        assertRefused(options, "certificate");
    }

    @Test
    void redisClusterIsNamed(@TempDir Path directory) throws Exception {
        // It also listens 10,000 ports higher, which must stay below those of outgoing connections.
        int port = IntStream.generate(Ports::free)
                .filter(free -> free < 22_000)
                .findFirst()
                .orElseThrow();
        Process server =
                Server.bareRedis(Files.writeString(directory.resolve("redis.conf"), """
                bind 127.0.0.1
                port %s
                dir %s
                cluster-enabled yes
                ignore-warnings ARM64-COW-BUG
                """.formatted(port, directory))
                        .toString());
        try {
            await().untilAsserted(() -> assertRefused(at("redis://127.0.0.1:" + port), "Redis Cluster"));
        } finally {
            server.destroyForcibly().waitFor();
        }
    }

    @Test
    void aMasterThatSentinelDoesNotKnowIsNamed(@TempDir Path directory) throws Exception {
        int port = Fork.freePort();
        Process sentinel =
                Server.sentinel(Files.writeString(directory.resolve("sentinel.conf"), "bind 127.0.0.1\nport " + port));
        try {
            RedisOptions options = at("redis://127.0.0.1:" + port)
                    .setType(RedisClientType.SENTINEL)
                    .setMasterName("unknown");
            await().untilAsserted(() -> assertRefused(options, "Name a master"));
        } finally {
            sentinel.destroyForcibly().waitFor();
        }
    }

    @Test
    void aRedisThatIsAwayOrFullStopsNoStart() {
        try (Proxy away = Proxy.to(STORES.redisUrl())) {
            away.cut();
            assertThatCode(() -> check(at(away.url()))).doesNotThrowAnyException();

            STORES.redis(redis -> redis.configSet("maxmemory", "1"));
            assertThatCode(() -> check(at(STORES.redisUrl()))).doesNotThrowAnyException();
        } finally {
            STORES.redis(redis -> redis.configSet("maxmemory", "0"));
        }
    }

    private static void assertRefused(RedisOptions options, String words) {
        assertThatThrownBy(() -> check(options))
                .isInstanceOf(BadSetting.class)
                .hasMessageContainingAll("HOLDFAST_REDIS_URL", words);
    }

    private static Leases check(RedisOptions options) {
        RedisClient redis = new RedisClient(VERTX, options);
        Leases leases = new Leases(redis, VERTX, "local", new SimpleMeterRegistry());
        new RedisCheck().run(new StartupEvent(), leases, redis);
        return leases;
    }

    private static RedisOptions at(String url) {
        return new RedisOptions().setConnectionString(url);
    }

    private static String as(String login) {
        return STORES.redisUrl().replace(URI.create(STORES.redisUrl()).getUserInfo(), login);
    }
}
