package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Stores;
import java.time.Duration;
import java.util.List;

/** The campaign's PostgreSQL: a primary, and if wanted a synchronous standby. Each fault gives its ending. Not thread-safe. */
final class PostgresPair implements AutoCloseable {
    private Stores primary;
    private Stores standby;

    PostgresPair(Stores stores, boolean withStandby) {
        this.primary = stores;
        if (withStandby) {
            stores.postgres().configure("""
                    synchronous_standby_names = '*'
                    wal_keep_size = '128MB'
                    max_wal_size = '256MB'
                    wal_retrieve_retry_interval = '100ms'
                    """);
            standby = stores.onStandby();
            awaitStandby();
        }
    }

    Stores primary() {
        return primary;
    }

    Runnable restart() {
        primary.postgres().stop();
        return primary.postgres()::start;
    }

    /**
     * Crashes the primary. The ending promotes the standby and moves the addresses. The old primary may have commits that it never
     * acknowledged, so it becomes the standby as a new copy. Commits wait until it has.
     */
    Runnable failOver(List<Proxy> addresses) {
        awaitStandby();
        Stores former = primary;
        former.postgres().crash();
        return () -> {
            assertThat(standby.value(Boolean.class, "SELECT pg_promote()")).isTrue();
            primary = standby;
            standby = former;
            addresses.forEach(address -> address.moveTo(primary.postgres().port()));
            standby.postgres().startAsCopyOf(primary.postgres());
        };
    }

    /** The standby goes on storing commits, so the other nodes write on, but what it shows stays as it is now. */
    Runnable misroute(Proxy address) {
        awaitStandby();
        standby.sql("SELECT pg_wal_replay_pause()");
        address.moveTo(standby.postgres().port());
        address.dropConnections();
        return () -> {
            address.moveTo(primary.postgres().port());
            standby.sql("SELECT pg_wal_replay_resume()");
        };
    }

    @Override
    public void close() {
        primary.close();
        if (standby != null) {
            standby.close();
        }
    }

    /** Waits until the standby has all that the primary has now. That includes commits which a restart made visible unconfirmed. */
    private void awaitStandby() {
        String written = primary.value(String.class, "SELECT pg_current_wal_flush_lsn()::text");
        await().atMost(Rig.CONVERGENCE)
                .pollInterval(Duration.ofMillis(50))
                .until(() -> !primary.sql(
                                "SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND flush_lsn >= ?::pg_lsn",
                                written)
                        .isEmpty());
    }
}
