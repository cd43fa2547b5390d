package dev.holdfast.disk.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class PackUsageTest {
    private final AtomicLong onDisk = new AtomicLong(100);
    private final PackUsage usage = new PackUsage(onDisk::get);

    @Test
    void whatARepackWritesCountsOnlyOnceItHasEnded() throws IOException {
        long meanwhile = usage.whileRepacking(() -> {
            onDisk.addAndGet(90);
            onDisk.addAndGet(5);
            usage.noteArrival(5);
            return usage.bytes();
        });

        assertThat(meanwhile).isEqualTo(105);
        assertThat(usage.bytes()).isEqualTo(195);
    }

    @Test
    void whatARepackHasFreedCountsAtOnce() throws IOException {
        long meanwhile = usage.whileRepacking(() -> {
            onDisk.set(40);
            return usage.bytes();
        });

        assertThat(meanwhile).isEqualTo(40);
    }
}
