package dev.holdfast.campaign;

import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Stores;
import java.net.URI;
import java.util.List;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

/** The campaign's Redis: a master and its replica. Each fault gives its ending. Not thread-safe. */
final class RedisPair implements AutoCloseable {
    private Stores master;
    private Stores replica;

    RedisPair(Stores stores) {
        this.master = stores;
        this.replica = stores.withOtherRedis();
        follow();
    }

    Runnable flush() {
        master.redis(
                redis -> IntStream.range(0, 200).mapToObj(i -> redis.flushAll()).toList());
        return () -> {};
    }

    /**
     * Promotes the replica, and moves only one node's address. So there are two masters, and each lacks the leases that the other grants.
     * The ending moves the other addresses, and makes the old master the replica under the nodes that are still connected to it.
     */
    Runnable failOver(Proxy first, List<Proxy> addresses) {
        Stores former = master;
        master = replica;
        replica = former;
        master.redis(Jedis::slaveofNoOne);
        first.moveTo(master.redis().port());
        first.dropConnections();
        return () -> {
            addresses.forEach(address -> address.moveTo(master.redis().port()));
            follow();
        };
    }

    @Override
    public void close() {
        master.redis().stop();
        replica.redis().stop();
    }

    private void follow() {
        String password = URI.create(master.redisUrl()).getUserInfo().replace("default:", "");
        replica.redis(redis -> {
            redis.configSet("masterauth", password);
            return redis.slaveof("127.0.0.1", master.redis().port());
        });
    }
}
