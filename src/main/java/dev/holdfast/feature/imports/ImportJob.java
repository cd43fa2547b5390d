package dev.holdfast.feature.imports;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.backup.staging.ReplicaStager;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Map;
import java.util.Set;

/**
 * The job that imports a repository. Any node may run it, and each run begins anew.
 *
 * <ol>
 *   <li>Have the directories removed that an earlier run had put in place when it crashed.
 *   <li>Choose the nodes. The repository's ID stays the same, but each run gives it a version of its own.
 *   <li>Have {@link ImportHandler} fetch the source on one of those nodes, and register the repository.
 * </ol>
 *
 * A run that has lost its claim stops at its next report of progress. Until then it can neither take the first step nor register the
 * repository, since both transactions check the claim. It replaces no directory, and makes due only the tombstones of its own version.
 *
 * <p>Any run's tombstone covers any run's directory. All runs share the origin, and a staged directory is stamped with generation 0 until
 * the repository is registered, while a tombstone is at generation 1.
 */
@Singleton
class ImportJob implements JobHandler {
    private static final String KIND = "import";

    /** A mistyped host looks like one that is down. Its sender waits for the outcome, and the credentials are kept until then. */
    private static final int MAX_ATTEMPTS = 6;

    private static final String VIRTUAL_STORAGE = "virtual_storage";
    private static final String RELATIVE_PATH = "relative_path";
    private static final String REPLICATION_FACTOR = "replication_factor";
    private static final String ACTOR = "actor";

    private final Database database;
    private final ImportsTable imports;
    private final JobQueue jobs;
    private final TombstonesTable tombstones;
    private final ExpectedDirectories directories;
    private final HistoryLoader loader;
    private final ReplicaStager stager;
    private final ClusterStorage storages;
    private final Membership membership;
    private final int maxAttempts;

    ImportJob(
            Database database,
            ImportsTable imports,
            JobQueue jobs,
            TombstonesTable tombstones,
            ExpectedDirectories directories,
            HistoryLoader loader,
            ReplicaStager stager,
            ClusterStorage storages,
            Membership membership,
            Settings settings) {
        this.database = database;
        this.imports = imports;
        this.jobs = jobs;
        this.tombstones = tombstones;
        this.directories = directories;
        this.loader = loader;
        this.stager = stager;
        this.storages = storages;
        this.membership = membership;
        this.maxAttempts = Math.min(MAX_ATTEMPTS, settings.retries().limit() + 1);
    }

    /** Adds the job, for a repository that is to have the target's ID. */
    Uni<Job> enqueue(Sql transaction, NewRepository wanted, ReplicaTarget target, SourceUrl source) {
        Map<String, Object> arguments = Map.ofEntries(
                Map.entry(VIRTUAL_STORAGE, wanted.name().virtualStorage()),
                Map.entry(RELATIVE_PATH, wanted.name().relativePath()),
                Map.entry(REPLICATION_FACTOR, wanted.replicationFactor()),
                Map.entry(ACTOR, requireNonNull(wanted.actor())),
                Map.entry("url", source.toString()));
        return jobs.enqueue(transaction, new JobKey(KIND, target.id(), null, arguments), Duration.ZERO)
                .call(job -> imports.insert(transaction, job.id(), target.origin(), source));
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    /** Without its row in {@code imports}, the job has nothing left to do: an earlier run has registered the repository. */
    @Override
    public Uni<Void> run(Job job) {
        return imports.find(database, job.id())
                .chain(found -> whenPresent(
                        found, unfinished -> removeLeftovers(job).chain(() -> fetch(job, unfinished.origin()))))
                .onFailure()
                .transform(failure -> refusedIfHopeless(job, Problem.of(failure)));
    }

    /** A node that is down is not waited for. It removes its directory when it is back. */
    private Uni<Void> removeLeftovers(Job job) {
        RepositoryId id = job.repositoryId();
        return database.transaction(transaction -> jobs.requireClaim(transaction, job.currentRun())
                        .chain(() -> tombstones.nodes(transaction, id))
                        .call(nodes -> Loops.each(nodes, node -> removeNow(transaction, id, node))))
                .chain(nodes -> failIf(
                        nodes.stream().anyMatch(membership::healthy),
                        () -> Cause.CONTENDED.because("What an earlier run left behind is being removed.")));
    }

    private Uni<Void> removeNow(Sql transaction, RepositoryId id, String node) {
        return tombstones
                .find(transaction, id, node)
                .map(found -> found.filter(tombstone -> tombstone.left().toSeconds() > 0))
                .chain(waiting ->
                        whenPresent(waiting, tombstone -> directories.removeNow(transaction, id, tombstone.version())));
    }

    private Uni<Storage.Done> fetch(Job job, long origin) {
        JsonObject arguments = new JsonObject(job.arguments());
        RepositoryName name =
                new RepositoryName(arguments.getString(VIRTUAL_STORAGE), arguments.getString(RELATIVE_PATH));
        int factor = arguments.getInteger(REPLICATION_FACTOR);
        return loader.site(new NewRepository(name, null, factor))
                .map(site -> withIdentity(site, job.repositoryId(), origin))
                .chain(site -> storages.run(
                        stager.chooseNode(site),
                        new ImportHandler.Import(job.currentRun(), name, factor, site, arguments.getString(ACTOR)),
                        Storage.Done.class));
    }

    private static NewPlacement withIdentity(NewPlacement site, RepositoryId id, long origin) {
        ReplicaTarget drawn = site.target();
        return new NewPlacement(
                new ReplicaTarget(id, origin, Repository.replicaPath(id), drawn.version(), drawn.defaultBranch()),
                site.nodes());
    }

    /**
     * What would be a client's error in a request, such as a bad pack or a name that is taken, would be the same in every run. The last
     * attempt ends in a refusal too, because only an operator's retry revives a refused job. A lack of memory or room is waited out.
     */
    private Problem refusedIfHopeless(Job job, Problem problem) {
        if (!problem.code().retryable() && problem.code().status() < 500) {
            return Cause.REFUSED.because(problem.detail());
        }
        int attempts = job.attempts() + 1;
        return attempts >= maxAttempts
                        && Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT).contains(Cause.of(problem))
                ? Cause.REFUSED.because(problem.detail() + " (given up at attempt " + attempts + ")")
                : problem;
    }
}
