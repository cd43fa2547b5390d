package dev.holdfast.feature.imports;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.feature.backup.staging.ForeignRefs;
import dev.holdfast.feature.backup.staging.ReplicaStager;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.platform.outbound.OutboundClient;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.jobs.JobRun;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The part of an import that runs on one of the new repository's nodes. It fetches the source into a {@linkplain ReplicaStager staged}
 * replica. It reads the credentials from PostgreSQL itself, so they never travel between nodes.
 */
@Singleton
public class ImportHandler implements Storage.TransferHandler<ImportHandler.Import> {
    private final Database database;
    private final ImportsTable imports;
    private final JobQueue jobs;
    private final ReplicaStager stager;
    private final Quarantine quarantine;
    private final OutboundClient client;
    private final DiskWorkers workers;
    private final Disk disk;
    private final MemoryBudget memory;
    private final PeerProtocol protocol;
    private final Duration maxSilence;

    ImportHandler(
            Database database,
            ImportsTable imports,
            JobQueue jobs,
            ReplicaStager stager,
            Quarantine quarantine,
            OutboundClient client,
            DiskWorkers workers,
            Disk disk,
            MemoryBudget memory,
            PeerProtocol protocol,
            Settings settings) {
        this.database = database;
        this.imports = imports;
        this.jobs = jobs;
        this.stager = stager;
        this.quarantine = quarantine;
        this.client = client;
        this.workers = workers;
        this.disk = disk;
        this.memory = memory;
        this.protocol = protocol;
        this.maxSilence = settings.storage().readTimeout();
    }

    /** Asks one of the site's nodes to carry out a run of an import. The output is spaces, and then a {@link Storage.Done}. */
    @Storage.WireName("Import")
    public record Import(
            JobRun run,
            RepositoryName name,
            int replicationFactor,
            NewPlacement site,
            @Nullable String actor) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Import wanted, Multi<Buffer> input) {
        return just(workers.pipe(input, (in, out) -> {
            SourceUrl source = block(imports.find(database, wanted.run().jobId())
                    .map(found -> found.orElseThrow(JobRun::lapsed).source()));
            fetchAndRegister(
                    wanted, source, new ImportProgress(now -> jobs.reportProgress(database, wanted.run(), now), out));
            out.write(protocol.encode(new Storage.Done()).getBytes());
        }));
    }

    private void fetchAndRegister(Import wanted, SourceUrl source, ImportProgress progress) {
        NewPlacement site = wanted.site();
        SourceFetch fetch = new SourceFetch(client, source, maxSilence, progress);
        try (MemoryClaim claim = memory.claim();
                ReplicaStager.Staged staged = stager.stage(site.target())) {
            ForeignRefs refs = staged.fillWithForeignPack(replica -> fetch.into(replica, quarantine, claim));
            progress.beginStoring();
            staged.register(
                    wanted.name(),
                    wanted.replicationFactor(),
                    wanted.actor(),
                    site.nodes(),
                    refs,
                    transaction -> finish(transaction, wanted.run()));
        } catch (Problem problem) {
            throw scrubbed(problem, source);
        } catch (IOException e) {
            throw disk.explain(site.target().id(), e);
        }
    }

    /**
     * The checks of the pack and the refs quote names that the source chose, and know nothing of credentials. A failure with a cause has
     * quoted the source safely, and stays as it is, since a user named "git" would make nonsense of its advice.
     */
    private static Problem scrubbed(Problem problem, SourceUrl source) {
        return problem.code() == ErrorCode.INVALID_ARGUMENT && Cause.of(problem) != Cause.REFUSED
                ? problem.withDetail(source.quote(problem.detail()))
                : problem;
    }

    private Uni<Void> finish(Sql transaction, JobRun run) {
        return jobs.requireClaim(transaction, run).chain(() -> imports.delete(transaction, run.jobId()));
    }
}
