package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Fork;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Server;
import dev.holdfast.harness.Stores;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

@Tag("slow")
class SentinelIT {
    @Test
    void aNodeFollowsAFailoverToTheNewMaster(@TempDir Path directory) throws Exception {
        try (Stores first = Stores.withIsolatedRedis();
                Stores second = Stores.withIsolatedRedis()) {
            String password = URI.create(first.redisUrl()).getUserInfo().replace("default:", "");
            first.redis(redis -> redis.configSet("repl-diskless-sync-delay", "0"));
            try (Jedis replica = new Jedis(URI.create(second.redisUrl()))) {
                replica.configSet("requirepass", password);
                replica.configSet("masterauth", password);
                replica.slaveof("127.0.0.1", first.redis().port());
                await().until(() -> replica.info("replication").contains("master_link_status:up"));

                int port = Fork.freePort();
                Process sentinel = Server.sentinel(Files.writeString(directory.resolve("sentinel.conf"), """
                        bind 127.0.0.1
                        port %1$s
                        requirepass %2$s
                        sentinel monitor leases 127.0.0.1 %3$s 1
                        sentinel auth-pass leases %2$s
                        sentinel down-after-milliseconds leases 1500
                        sentinel failover-timeout leases 5000
                        """.formatted(
                                port, password, first.redis().port())));
                String url = "redis-sentinel://:%s@127.0.0.1:%s?master=leases".formatted(password, port);
                try (Node node = Node.on(first).env("HOLDFAST_REDIS_URL", url).start()) {
                    Repo repo = Repo.create(node);
                    List<String> shas = repo.pushCommits("main", 2);
                    repo.pin("before", shas.get(0)).statusCode(200);

                    // The node keeps the pin's lease for a while. Its URL names no database, so the lease is in the
                    // first.
                    await().until(() -> first.redis(redis -> {
                        redis.select(0);
                        return redis.keys("holdfast:lease:repository:[0-9]*").isEmpty();
                    }));
                    first.redis().stop();
                    repo.pin("during", shas.get(1));
                    repo.awaitPin(shas.get(1), "kept");

                    repo.pushCommits("after", 1);
                    // Sentinel ends the connections of a server that it promotes.
                    try (Jedis promoted = new Jedis("127.0.0.1", second.redis().port())) {
                        promoted.auth(password);
                        assertThat(promoted.info("replication")).contains("role:master");
                    }
                    node.management().get("/q/health").statusCode(200);
                } finally {
                    sentinel.destroyForcibly().waitFor();
                }
            }
        }
    }
}
