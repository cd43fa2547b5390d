package dev.holdfast.store.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.BranchWriter;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Health;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** A real master and its replica, behind an address that moves. The node is never restarted. */
@Tag("slow")
class RedisFailoverIT {
    private static Stores master;
    private static Stores replica;
    private static Proxy address;
    private static Node node;
    private static BranchWriter writer;

    @BeforeAll
    static void start() {
        master = Stores.withIsolatedRedis();
        replica = master.withOtherRedis();
        address = Proxy.to(master.redisUrl());
        node = Node.on(master).env("HOLDFAST_REDIS_URL", address.url()).start();
        writer = BranchWriter.on(node);
    }

    @BeforeEach
    void replicate() {
        master.awaitNoLeases();
        follow();
        await().pollInterval(Duration.ofMillis(20))
                .until(() -> replica.redis(redis -> redis.info("replication")).contains("master_link_status:up"));
        Health.awaitUp(node);
    }

    @AfterAll
    static void stop() {
        node.close();
        address.close();
        master.close();
        replica.close();
    }

    @Test
    void aFrozenMasterIsLeftWithAllItsConnections() {
        Faults.during(master.redis().frozen(), () -> {
            assertThat(Health.whyDown(node, "redis")).contains("does not answer");
            promote();

            writer.resumesAfter(() -> address.moveTo(master.redis().port()));
        });

        await().until(() -> replica.redis(Jedis::clientList)
                .lines()
                .noneMatch(client ->
                        client.contains("cmd=ping") || client.contains("cmd=set") || client.contains("cmd=eval")));
    }

    @Test
    void aDemotedMasterIsNamedAndLeft() {
        promote();
        follow();

        assertRefusedFor("READONLY");

        writer.resumesAfter(() -> address.moveTo(master.redis().port()));
    }

    @Test
    void fullMemoryIsNamed() {
        master.redis(redis -> redis.configSet("maxmemory", "1"));

        assertRefusedFor("OOM");

        writer.resumesAfter(() -> master.redis(redis -> redis.configSet("maxmemory", "0")));
    }

    private static void assertRefusedFor(String error) {
        Wire.Answer refusal = writer.write().expect(503);
        assertThat(refusal.text()).contains("lease_unavailable", error);
        assertThat(Health.whyDown(node, "redis")).contains(error);
        assertThat(node.log()).contains(error);
        node.management().get("/q/health/ready").statusCode(200);
        writer.repo().get("/refs").statusCode(200);
    }

    private static void promote() {
        Stores former = master;
        master = replica;
        replica = former;
        master.redis(Jedis::slaveofNoOne);
    }

    private static void follow() {
        String password = URI.create(master.redisUrl()).getUserInfo().replace("default:", "");
        replica.redis(redis -> {
            redis.configSet("masterauth", password);
            return redis.slaveof("127.0.0.1", master.redis().port());
        });
    }
}
