package dev.holdfast.feature.backup.staging;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.disk.replica.ReplicaFactory.IfDirectoryExists;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.replication.create.RepositoryRegistrar;
import dev.holdfast.replication.create.Reservations;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes a repository from objects that come from outside. One of the repository's nodes fills a replica in its scratch directory, so
 * neither a refusal nor a crash leaves anything behind. The replica then moves into place, the other nodes copy it, and
 * {@link RepositoryRegistrar} does the rest.
 */
@Singleton
public class ReplicaStager {
    private final RepositoryRegistrar registrar;
    private final ReplicaFactory factory;
    private final ReplicaCache replicas;
    private final Reservations reservations;
    private final ClusterStorage storages;
    private final Membership membership;
    private final DiskWorkers workers;
    private final Disk disk;

    ReplicaStager(
            RepositoryRegistrar registrar,
            ReplicaFactory factory,
            ReplicaCache replicas,
            Reservations reservations,
            ClusterStorage storages,
            Membership membership,
            DiskWorkers workers,
            Disk disk) {
        this.registrar = registrar;
        this.factory = factory;
        this.replicas = replicas;
        this.reservations = reservations;
        this.storages = storages;
        this.membership = membership;
        this.workers = workers;
        this.disk = disk;
    }

    /** The node to stage on. Prefers a healthy node, and then this one, so that the objects cross the network once less. */
    public String chooseNode(NewPlacement site) {
        Comparator<String> healthyFirst = Comparator.comparing(node -> !membership.healthy(node));
        return Collections.min(site.nodes(), healthyFirst.thenComparing(node -> !node.equals(membership.self())));
    }

    /** Blocks. Makes room for a replica in this node's scratch directory. */
    public Staged stage(ReplicaTarget target) throws IOException {
        return new Staged(target, disk.scratch());
    }

    /** A replica in the scratch directory. Closing deletes it, unless it has moved into place. Every method but {@link #moveIn} blocks. */
    public final class Staged implements Closeable {
        private final ReplicaTarget target;
        private final ScratchDirectory work;
        private final ReplicaTarget inScratch;

        private Staged(ReplicaTarget target, ScratchDirectory work) {
            this.target = target;
            this.work = work;
            String path = disk.root().relativize(file("replica")).toString();
            this.inScratch =
                    new ReplicaTarget(target.id(), target.origin(), path, target.version(), target.defaultBranch());
        }

        /** A path beside the replica, which is deleted with it. */
        public Path file(String name) {
            return work.directory().resolve(name);
        }

        /** Creates the replica, empty, and has {@code filling} store its objects. */
        public <T> T fill(ReplicaCache.Work<T> filling) {
            factory.createEmpty(inScratch);
            try {
                return replicas.use(inScratch, filling);
            } finally {
                replicas.whileClosed(target.id(), inScratch.replicaPath(), () -> true);
            }
        }

        /** As {@link #fill}, for a pack that is checked as a push is. The advice in a refusal for size is meant for a push. */
        public ForeignRefs fillWithForeignPack(ReplicaCache.Work<ForeignRefs> filling) {
            try {
                return fill(filling);
            } catch (Problem problem) {
                throw problem.code() == ErrorCode.TOO_LARGE
                        ? problem.withDetail(
                                problem.detail()
                                        + " An import or a bundle cannot come in parts. To push instead, create an empty repository first.")
                        : problem;
            }
        }

        /**
         * Makes the repository, with replicas on {@code nodes}, of which this node is one.
         *
         * @param head the default branch, which is only assumed if {@code wanted} has none
         * @param alongside stores whatever else belongs to the repository, in the same transaction
         */
        public void register(
                NewRepository wanted,
                String head,
                List<String> nodes,
                HistoryLoader.Source history,
                Function<Sql, Uni<?>> alongside) {
            ReplicaTarget placed =
                    new ReplicaTarget(target.id(), target.origin(), target.replicaPath(), target.version(), head);
            String self = membership.self();
            Uni<Stamp> movedIn = moveIn().memoize().indefinitely();
            Storage.Transfer copy = new StagedCopyHandler.SeedRestored(placed, self);
            Function<String, Uni<Stamp>> place =
                    node -> node.equals(self) ? movedIn : movedIn.chain(() -> storages.run(node, copy, Stamp.class));
            block(registrar.run(
                    wanted,
                    new NewPlacement(placed, nodes),
                    place,
                    history,
                    (transaction, repository) -> alongside.apply(transaction)));
        }

        /** Makes the repository with refs that have been {@linkplain ForeignRefs#check checked}. */
        public void register(
                RepositoryName name,
                int replicationFactor,
                @Nullable String actor,
                List<String> nodes,
                ForeignRefs refs,
                Function<Sql, Uni<?>> alongside) {
            Optional<String> branch = refs.defaultBranch();
            NewRepository wanted = new NewRepository(name, branch.orElse(null), replicationFactor).by(actor);
            register(wanted, branch.orElse(target.defaultBranch()), nodes, refs.chunks(), alongside);
        }

        /** Creates the replica from another node's packs. */
        void copy(InputStream packs) {
            factory.createFrom(inScratch, packs, IfDirectoryExists.STAYS);
        }

        /** Moves the replica into place, if the place is still reserved. A directory that an earlier run of an import has left there fails the move. */
        Uni<Stamp> moveIn() {
            return reservations.fill(target, () -> workers.call(this::move));
        }

        private Stamp move() {
            return replicas.whileClosed(target.id(), target.replicaPath(), () -> {
                Path directory = disk.directory(inScratch.replicaPath());
                Stamp stamp = Stamp.read(directory).orElseThrow();
                DurableFiles.move(directory, disk.directory(target.replicaPath()));
                return stamp;
            });
        }

        @Override
        public void close() throws IOException {
            work.close();
        }
    }
}
