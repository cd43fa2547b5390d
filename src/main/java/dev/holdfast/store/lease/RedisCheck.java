package dev.holdfast.store.lease;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.OperatorSettings;
import io.quarkus.runtime.StartupEvent;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/**
 * A check that stops the start, before the node joins, if Redis can never grant a lease with these settings. A Redis that is unreachable,
 * full or a replica does not stop the start: reads need no lease, and the node reconnects when Redis is back.
 */
@Singleton
class RedisCheck {
    /** Several keys are tried, because one server of a Redis Cluster accepts some keys and refuses others. */
    private static final int KEYS_TRIED = 12;

    void run(@Observes @Priority(5) StartupEvent start, Leases leases, RedisClient redis) {
        try {
            block(redis.send(Request.cmd(Command.PING)));
            for (int i = 0; i < KEYS_TRIED; i++) {
                block(leases.probe());
            }
        } catch (RedisFailure failure) {
            if (failure.remedy().isPresent()) {
                String remedy = failure.remedy().get();
                throw new BadSetting(
                        OperatorSettings.REDIS_URL, "gives no leases. " + failure.getMessage() + " " + remedy);
            }
            redis.log(failure);
        }
    }
}
