package dev.holdfast.upkeep;

import dev.holdfast.catalog.Tombstones;
import dev.holdfast.catalog.Tombstones.Tombstone;
import dev.holdfast.db.Database;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.nodes.Membership;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.DurableFiles;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Scratch;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jboss.logging.Logger;

/** The job by which a node removes a directory that a tombstone proves obsolete. One that it does not prove so is left alone. */
@Singleton
class Removal implements JobHandler {
    private static final Logger LOG = Logger.getLogger(Removal.class);

    private final Database database;
    private final Tombstones tombstones;
    private final Jobs jobs;
    private final OpenReplicas replicas;
    private final Workers workers;
    private final Disk disk;
    private final String self;

    Removal(
            Database database,
            Tombstones tombstones,
            Jobs jobs,
            OpenReplicas replicas,
            Workers workers,
            Disk disk,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.jobs = jobs;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
        this.self = membership.self();
    }

    @Override
    public String kind() {
        return Tombstones.REMOVAL;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = new RepositoryId(job.repositoryId());
        return tombstones.find(database, id, self).chain(found -> {
            if (found.isEmpty()) {
                return Uni.createFrom().voidItem();
            }
            Tombstone tombstone = found.get();
            return tombstone.left().compareTo(Duration.ZERO) > 0
                    ? jobs.cover(database, new JobKey(kind(), id.value(), self), tombstone.left())
                    : workers.transfer(() -> remove(tombstone)).chain(() -> tombstones.confirm(database, id, self));
        });
    }

    /** One rename takes it out of its place, so a crash leaves no half of a repository. */
    private boolean remove(Tombstone tombstone) {
        Path directory = disk.directory(tombstone.replicaPath());
        try (Scratch bin = disk.scratch()) {
            return replicas.whileClosed(tombstone.id(), tombstone.replicaPath(), () -> {
                boolean proven = Stamp.read(directory).filter(tombstone::proves).isPresent();
                if (proven) {
                    DurableFiles.move(directory, bin.directory().resolve("removed"));
                } else if (Files.exists(directory)) {
                    LOG.warnf(
                            "%s is not what repository %s left behind, so it stays",
                            tombstone.replicaPath(), tombstone.id());
                }
                return proven;
            });
        } catch (IOException e) {
            throw disk.explain(tombstone.id(), e);
        }
    }
}
