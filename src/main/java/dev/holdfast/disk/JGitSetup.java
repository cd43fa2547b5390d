package dev.holdfast.disk;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.reftable.ReftableConfig;
import org.eclipse.jgit.internal.storage.reftable.ReftableWriter;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.storage.file.WindowCacheConfig;
import org.eclipse.jgit.storage.pack.PackConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.jspecify.annotations.Nullable;

/**
 * JGit's configuration. By default JGit runs {@code git} to find the system's config, writes below the home directory, and spends seconds
 * measuring the resolution of file timestamps. This setup prevents all three.
 */
public final class JGitSetup {
    private static final int MIB = 1 << 20;

    /** JGit streams an object of this size or more instead of loading it, unless the object is stored as a delta. */
    public static final int STREAMED_FROM = 4 * MIB;

    /** How many replicas a node keeps open. JGit's cache of file system attributes is sized to match. */
    public static final int MAX_OPEN_REPLICAS = 1024;

    private JGitSetup() {}

    public static void install() {
        SystemReader.setInstance(new IsolatedSystem(SystemReader.getInstance()));
        FS.FileStoreAttributes.configureAttributesPathCache(4 * MAX_OPEN_REPLICAS, 0.2f);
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

    /** Settings for writing a pack quickly: stored deltas are reused, and no time or memory goes into finding new ones. */
    public static PackConfig packing() {
        PackConfig config = new PackConfig();
        config.setDeltaBaseAsOffset(true);
        config.setDeltaCompress(false);
        return config;
    }

    /** Settings for housekeeping. The search for deltas takes at most an eighth of the heap, and skips files that would not fit. */
    public static PackConfig searchingForDeltas() {
        long heap = Runtime.getRuntime().maxMemory();
        PackConfig config = packing();
        config.setDeltaCompress(true);
        config.setThreads(2);
        config.setDeltaSearchMemoryLimit(heap / 20);
        config.setDeltaCacheSize(heap / 40);
        config.setBigFileThreshold((int) Math.min(heap / 64, 512L * MIB));
        // Each push can lengthen a file's chain of deltas, so the chains must be cut.
        config.setCutDeltaChains(true);
        return config;
    }

    /** Begins a reftable whose refs all have this update index. As in {@link FixedConfig}, it gets no object index. */
    public static ReftableWriter beginReftable(OutputStream out, long updateIndex) {
        ReftableConfig config = new ReftableConfig();
        config.setIndexObjects(false);
        return new ReftableWriter(config, out)
                .setMinUpdateIndex(updateIndex)
                .setMaxUpdateIndex(updateIndex)
                .begin();
    }

    /** Opens the packs and loose objects below a directory, and those of its alternates. */
    public static ObjectDirectory objectDirectory(Path objects) throws IOException {
        return new ObjectDirectory(new Config(), objects.toFile(), null, FS.DETECTED, null);
    }

    private static final class IsolatedSystem extends SystemReader.Delegate {
        IsolatedSystem(SystemReader system) {
            super(system);
        }

        @Override
        public @Nullable String getenv(String variable) {
            return null;
        }

        /** A walk's default queue takes quadratic time to fill, which is too slow for a million pinned commits. */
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
            return new FixedConfig(fs);
        }

        @Override
        public FileBasedConfig openSystemConfig(Config parent, FS fs) {
            return new FixedConfig(fs);
        }

        @Override
        public FileBasedConfig openJGitConfig(Config parent, FS fs) {
            return new FixedConfig(fs);
        }
    }

    private static final class FixedConfig extends FileBasedConfig {
        FixedConfig(FS fs) {
            super(null, null, fs);
            // With an object index, JGit cannot write a table in which very many refs point at one object.
            setBoolean("reftable", null, "indexObjects", false);
            // The list of tables can change twice within one tick of the file system's clock.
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

        /** Spares JGit from measuring timestamps. Nothing depends on them: only this process writes, and it tells JGit of changes. */
        @Override
        public long getTimeUnit(
                String section, @Nullable String subsection, String name, long fallback, TimeUnit unit) {
            return section.equals("filesystem")
                    ? unit.convert(Duration.ofMillis(1))
                    : super.getTimeUnit(section, subsection, name, fallback, unit);
        }
    }
}
