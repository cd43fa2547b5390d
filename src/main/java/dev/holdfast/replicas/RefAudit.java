package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.db.Database;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.reflog.RefLog;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.RefName;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.jboss.logging.Logger;

/**
 * Compares a replica's ref files with PostgreSQL while it goes on serving. A ref that was written meanwhile may differ.
 * If any other does, the replica stops serving until its refs are rebuilt.
 */
@Singleton
class RefAudit {
    private static final Logger LOG = Logger.getLogger(RefAudit.class);

    private final Database database;
    private final Catalog catalog;
    private final RefLog log;
    private final RefSlices slices;
    private final Converger converger;
    private final Disks disks;
    private final OpenReplicas open;
    private final Workers workers;

    RefAudit(
            Database database,
            Catalog catalog,
            RefLog log,
            RefSlices slices,
            Converger converger,
            Disks disks,
            OpenReplicas open,
            Workers workers) {
        this.database = database;
        this.catalog = catalog;
        this.log = log;
        this.slices = slices;
        this.converger = converger;
        this.disks = disks;
        this.open = open;
        this.workers = workers;
    }

    /** The replica must have reached the target's version. */
    Uni<Void> run(Target target) {
        return differing(target)
                .chain(names -> writtenSince(target).map(written -> written.containsAll(names)))
                .onFailure(Unreadable.class)
                .recoverWithItem(false)
                .chain(right -> right ? Uni.createFrom().voidItem() : rebuild(target));
    }

    private Uni<Set<RefName>> differing(Target target) {
        Set<RefName> names = ConcurrentHashMap.newKeySet();
        return slices.each(
                        target.id(),
                        slice -> disks.call(
                                        target,
                                        replica ->
                                                slice.difference(replica.lock().hold(() -> read(replica, slice))))
                                .invoke(difference -> names.addAll(difference.keySet()))
                                .replaceWithVoid())
                .replaceWith(names);
    }

    /** The open replica answers from memory, and from files that it opened long ago. */
    private static Map<RefName, Sha> read(LocalReplica replica, RefSlices.Slice slice) {
        try (Repository files = new FileRepositoryBuilder()
                .setGitDir(replica.directory().toFile())
                .setBare()
                .build()) {
            return slice.in(files.getRefDatabase());
        } catch (IOException | RuntimeException e) {
            throw new Unreadable(e);
        }
    }

    private Uni<Set<RefName>> writtenSince(Target target) {
        return catalog.get(target.id())
                .chain(now -> log.between(
                        database, target.id(), target.version().generation(), now.generation(), Replay.MAX_CHANGES))
                .map(changes ->
                        changes.orElse(List.of()).stream().map(RefChange::name).collect(Collectors.toSet()));
    }

    private Uni<Void> rebuild(Target target) {
        LOG.warnf(
                "The refs of repository %s on this disk are not those of the database, and are written anew",
                target.id());
        return workers.call(() -> open.whileClosed(target.id(), target.replicaPath(), () -> true))
                .chain(() -> converger.recheck(target));
    }

    private static final class Unreadable extends Problem {
        Unreadable(Exception cause) {
            super(ErrorCode.UNAVAILABLE, "The refs cannot be read: " + cause, Map.of(), Duration.ZERO);
        }
    }
}
