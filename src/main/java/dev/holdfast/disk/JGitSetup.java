package dev.holdfast.disk;

import dev.holdfast.disk.replica.ReplicaCache;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.storage.file.WindowCacheConfig;
import org.eclipse.jgit.storage.pack.PackConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.jspecify.annotations.Nullable;

/**
 * How JGit is configured. Left alone it runs {@code git} to find the system's config, writes below the home directory,
 * and spends seconds measuring the file system's timestamps.
 */
public final class JGitSetup {
    private static final int MIB = 1 << 20;

    /** An object of this size or more streams, unless it is stored as a delta. */
    public static final int STREAMED_FROM = 4 * MIB;

    private JGitSetup() {}

    public static void install() {
        SystemReader.setInstance(new Isolated(SystemReader.getInstance()));
        FS.FileStoreAttributes.configureAttributesPathCache(4 * ReplicaCache.MAX_OPEN, 0.2f);
        WindowCacheConfig cache = new WindowCacheConfig();
        cache.setPackedGitLimit(Math.min(Runtime.getRuntime().maxMemory() / 8, 1024L * MIB));
        cache.setPackedGitWindowSize(32 * 1024);
        cache.setPackedGitOpenFiles(1024);
        cache.setPackedIndexGitUseStrongRefs(false);
        cache.setDeltaBaseCacheLimit((int) Math.min(Runtime.getRuntime().maxMemory() / 32, 32L * MIB));
        cache.setStreamFileThreshold(STREAMED_FROM);
        cache.setExposeStatsViaJmx(false);
        cache.install();
    }

    /** Stored deltas are reused, and no time or memory goes into looking for new ones. */
    public static PackConfig packing() {
        PackConfig config = new PackConfig();
        config.setDeltaBaseAsOffset(true);
        config.setDeltaCompress(false);
        return config;
    }

    /** For housekeeping. Its search for deltas takes an eighth of the heap at most, and passes over files that would not fit. */
    public static PackConfig searchingForDeltas() {
        long heap = Runtime.getRuntime().maxMemory();
        PackConfig config = packing();
        config.setDeltaCompress(true);
        config.setThreads(2);
        config.setDeltaSearchMemoryLimit(heap / 20);
        config.setDeltaCacheSize(heap / 40);
        config.setBigFileThreshold((int) Math.min(heap / 64, 512L * MIB));
        // Each push makes the chain of a file's deltas longer.
        config.setCutDeltaChains(true);
        return config;
    }

    /** Reads the packs and loose objects below a directory, and those that its alternates name. */
    public static ObjectDirectory objectDirectory(Path objects) throws IOException {
        return new ObjectDirectory(new Config(), objects.toFile(), null, FS.DETECTED, null);
    }

    private static final class Isolated extends SystemReader.Delegate {
        Isolated(SystemReader system) {
            super(system);
        }

        @Override
        public @Nullable String getenv(String variable) {
            return null;
        }

        /** The usual queue of a walk takes quadratic time to start from a million pinned commits. */
        @Override
        public @Nullable String getProperty(String key) {
            return key.equals("REVWALK_USE_PRIORITY_QUEUE") ? "true" : super.getProperty(key);
        }

        @Override
        public String getHostname() {
            return "holdfast";
        }

        @Override
        public FileBasedConfig openUserConfig(Config parent, FS fs) {
            return new Fixed(fs);
        }

        @Override
        public FileBasedConfig openSystemConfig(Config parent, FS fs) {
            return new Fixed(fs);
        }

        @Override
        public FileBasedConfig openJGitConfig(Config parent, FS fs) {
            return new Fixed(fs);
        }
    }

    private static final class Fixed extends FileBasedConfig {
        Fixed(FS fs) {
            super(null, null, fs);
            // With the index, a table of very many refs to one object cannot be written.
            setBoolean("reftable", null, "indexObjects", false);
            // Tables are replaced within one tick of the file system's clock.
            setString("core", null, "trustTablesListStat", "never");
            setBoolean("receive", null, "autogc", false);
        }

        @Override
        public void load() {}

        @Override
        public void save() {}

        @Override
        public boolean isOutdated() {
            return false;
        }

        /** Nothing rests on timestamps: this process is the only writer, and tells JGit of each change. */
        @Override
        public long getTimeUnit(
                String section, @Nullable String subsection, String name, long fallback, TimeUnit unit) {
            return section.equals("filesystem")
                    ? unit.convert(Duration.ofMillis(1))
                    : super.getTimeUnit(section, subsection, name, fallback, unit);
        }
    }
}
