package dev.holdfast.damage;

import java.io.File;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAccumulator;

/** Samples a file system's free space every half millisecond, until it is closed, and remembers the least. */
final class FreeSpaceWatch implements AutoCloseable {
    private final ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor();
    private final LongAccumulator least = new LongAccumulator(Math::min, Long.MAX_VALUE);

    FreeSpaceWatch(Path directory) {
        File disk = directory.toFile();
        Runnable sample = () -> least.accumulate(disk.getUsableSpace());
        sample.run();
        var unused = sampler.scheduleWithFixedDelay(sample, 0, 500, TimeUnit.MICROSECONDS);
    }

    long leastBytes() {
        return least.get();
    }

    @Override
    public void close() {
        sampler.shutdownNow();
    }
}
