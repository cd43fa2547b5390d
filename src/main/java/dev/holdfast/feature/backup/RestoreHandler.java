package dev.holdfast.feature.backup;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.feature.backup.staging.ForeignRefs;
import dev.holdfast.feature.backup.staging.ReplicaStager;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import dev.holdfast.store.pins.PinRecords.PinWithOwner;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.store.rules.RulesTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The part of a restore that runs on the node which reads the file. It unpacks the file into a {@linkplain ReplicaStager staged} replica. */
@Singleton
public class RestoreHandler implements Storage.TransferHandler<RestoreHandler.Restore> {
    private final ReplicaStager stager;
    private final Quarantine quarantine;
    private final DiskWorkers workers;
    private final Disk disk;
    private final MemoryBudget memory;
    private final PeerProtocol protocol;
    private final RulesTable rules;
    private final MixedVersions mixedVersions;

    RestoreHandler(
            ReplicaStager stager,
            Quarantine quarantine,
            DiskWorkers workers,
            Disk disk,
            MemoryBudget memory,
            PeerProtocol protocol,
            RulesTable rules,
            MixedVersions mixedVersions) {
        this.stager = stager;
        this.quarantine = quarantine;
        this.workers = workers;
        this.disk = disk;
        this.memory = memory;
        this.protocol = protocol;
        this.rules = rules;
        this.mixedVersions = mixedVersions;
    }

    /** Asks one of the site's nodes to restore a {@link BackupFile} or a {@link PlainBundle}. The output is a {@link Storage.Done}. */
    @Storage.WireName("Restore")
    public record Restore(
            RepositoryName name,
            int replicationFactor,
            NewPlacement site,
            @Nullable String actor) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Restore restore, Multi<Buffer> input) {
        ReplicaTarget target = restore.site().target();
        return just(workers.pipe(target.id(), input, (in, out) -> {
            try (ReplicaStager.Staged staged = stager.stage(target)) {
                BufferedInputStream file = new BufferedInputStream(in);
                Optional<BackupFile.Header> header = BackupFile.readHeader(file);
                if (header.isPresent()) {
                    restoreBackup(restore, header.get(), file, staged);
                } else {
                    restoreBundle(restore, file, staged);
                }
            } catch (IOException e) {
                throw disk.explain(target.id(), e);
            }
            out.write(protocol.encode(new Storage.Done()).getBytes());
        }));
    }

    private void restoreBundle(Restore restore, InputStream bundle, ReplicaStager.Staged staged) {
        try (MemoryClaim claim = memory.claim()) {
            ForeignRefs refs =
                    staged.fillWithForeignPack(replica -> PlainBundle.unpack(bundle, quarantine, replica, claim));
            staged.register(
                    restore.name(),
                    restore.replicationFactor(),
                    restore.actor(),
                    restore.site().nodes(),
                    refs,
                    transaction -> done());
        }
    }

    private void restoreBackup(Restore restore, BackupFile.Header header, InputStream pack, ReplicaStager.Staged staged)
            throws IOException {
        Path manifest = staged.file("manifest");
        BackupUnpacker.Unpacked found =
                staged.fill(replica -> BackupUnpacker.run(header, pack, quarantine, replica, manifest, disk));
        block(when(
                !found.rules().isEmpty(), () -> mixedVersions.requireNone(FeatureLevel.POLICY, "the backup's rules")));
        BackupUnpacker.Head head = found.head();
        NewPlacement site = restore.site();
        try (InputStream lines = new BufferedInputStream(Files.newInputStream(manifest))) {
            BackupManifest.requireFormat(lines);
            staged.register(
                    new NewRepository(restore.name(), head.chosen() ? head.branch() : null, restore.replicationFactor())
                            .by(restore.actor()),
                    head.branch(),
                    site.nodes(),
                    () -> nextChunk(lines),
                    transaction -> rules.replace(transaction, site.target().id(), found.rules()));
        }
    }

    private static HistoryLoader.Chunk nextChunk(InputStream manifest) throws IOException {
        HistoryLoader.Chunk chunk = new HistoryLoader.Chunk(new ArrayList<>(), new ArrayList<>());
        BackupManifest.Visitor collect = new BackupManifest.Visitor() {
            @Override
            public void ref(RefsTable.Ref ref) {
                chunk.refs().add(ref);
            }

            @Override
            public void pin(PinWithOwner pin) {
                chunk.pins().add(pin);
            }
        };
        boolean more = true;
        while (more && chunk.refs().size() + chunk.pins().size() < HistoryLoader.CHUNK) {
            more = BackupManifest.visitNext(manifest, collect);
        }
        return chunk;
    }
}
