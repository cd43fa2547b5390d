package dev.holdfast.disk.pack;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.jboss.logging.Logger;

/**
 * The packs that housekeeping has removed from a replica. Their files stay until the reads that began before the removal have
 * ended, and only those reads see them. So housekeeping never waits for a slow client, and never breaks its clone. Thread-safe.
 */
public final class RetiredPacks {
    private static final Logger LOG = Logger.getLogger(RetiredPacks.class);

    private final Set<View> views = new HashSet<>();
    private final List<Batch> batches = new ArrayList<>();
    private long retirements;

    /** The packs that one housekeeping run removed, and the directory that holds their files. */
    public record Batch(long number, List<StoredPack> packs, ObjectDirectory database, ScratchDirectory files) {}

    /** The retired packs that one read can see: those retired after the view was opened. They stay until the view is closed. */
    public final class View implements AutoCloseable {
        private final long since = retirements;

        public List<Batch> batches() {
            synchronized (RetiredPacks.this) {
                return batches.stream().filter(batch -> batch.number() > since).toList();
            }
        }

        @Override
        public void close() {
            synchronized (RetiredPacks.this) {
                views.remove(this);
            }
            deleteUnused();
        }
    }

    public synchronized View open() {
        View view = new View();
        views.add(view);
        return view;
    }

    /** Retires packs. The caller must have a view open. Closing that view deletes the packs, unless an older read is still running. */
    public synchronized void add(List<StoredPack> packs, Path objectDirectory, ScratchDirectory files)
            throws IOException {
        batches.add(new Batch(++retirements, packs, JGitSetup.objectDirectory(objectDirectory), files));
    }

    private void deleteUnused() {
        for (Batch batch : takeUnused()) {
            batch.database().close();
            try {
                batch.files().close();
            } catch (IOException e) {
                LOG.warnf("Pruned packs stay on disk until their replica is next opened: %s", e.getMessage());
            }
        }
    }

    private synchronized List<Batch> takeUnused() {
        if (batches.isEmpty()) {
            return List.of();
        }
        long oldest = views.stream().mapToLong(view -> view.since).min().orElse(retirements);
        List<Batch> unused =
                batches.stream().filter(batch -> batch.number() <= oldest).toList();
        batches.removeAll(unused);
        return unused;
    }
}
