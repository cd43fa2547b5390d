package dev.holdfast.feature.repositories;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.cluster.FactorExemptionsTable;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.commit.DefaultBranchEvents;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/** Changes repositories. Each call is one transaction that holds the lock on the repository's row. */
@Singleton
class RepositoryService {
    private final Database database;
    private final Catalog catalog;
    private final JobQueue jobs;
    private final EventsTable events;
    private final DefaultBranchEvents defaultBranchEvents;
    private final RefsTable refs;
    private final MixedVersions mixedVersions;
    private final FactorExemptionsTable factorExemptions;

    RepositoryService(
            Database database,
            Catalog catalog,
            JobQueue jobs,
            EventsTable events,
            DefaultBranchEvents defaultBranchEvents,
            RefsTable refs,
            MixedVersions mixedVersions,
            FactorExemptionsTable factorExemptions) {
        this.database = database;
        this.catalog = catalog;
        this.jobs = jobs;
        this.events = events;
        this.defaultBranchEvents = defaultBranchEvents;
        this.refs = refs;
        this.mixedVersions = mixedVersions;
        this.factorExemptions = factorExemptions;
    }

    /** Makes the change. The {@code precondition} is given the locked row, and refuses the change by throwing. */
    Uni<Repository> update(RepositoryId id, RepositoryChange change, String actor, Consumer<Repository> precondition) {
        return requireUnderstood("a quota", change.quotaBytes())
                .chain(() -> requireUnderstood("a repository's expiry", change.expiresAt()))
                .chain(() -> database.transaction(transaction -> lock(transaction, id, precondition)
                        .chain(before -> apply(transaction, before, change, actor))));
    }

    /** Fails if the field sets what an older node would ignore, and such a node may be running. */
    private Uni<Void> requireUnderstood(String feature, @Nullable JsonNode field) {
        return when(field != null && !field.isNull(), () -> mixedVersions.requireNone(FeatureLevel.LIFECYCLE, feature));
    }

    private Uni<Repository> apply(Sql transaction, Repository before, RepositoryChange change, String actor) {
        RepositoryId id = before.id();
        return catalog.setLimits(transaction, id, change.quotaFor(before), change.expiryFor(before))
                .chain(() -> catalog.update(transaction, id, change.applyTo(before), change.modeFor(before)))
                .call(() -> when(change.replicationFactor() != null, () -> factorExemptions.add(transaction, id)))
                .call(after -> followUp(transaction, before, after, actor));
    }

    /** Does what each changed setting calls for. */
    private Uni<Void> followUp(Sql transaction, Repository before, Repository after, String actor) {
        boolean newBranch = !after.defaultBranch().equals(before.defaultBranch());
        boolean newName = !after.name().equals(before.name());
        boolean newFactor = after.replicationFactor() != before.replicationFactor();
        boolean newMode = after.keepAroundMode() != before.keepAroundMode();
        JobKey assignment = ReplicaJobs.assignment(after.id());
        return when(newBranch, () -> requireDefaultBranch(transaction, after))
                .chain(() -> defaultBranchEvents.record(transaction, before, after.defaultBranch(), actor))
                .chain(() -> when(newName, () -> announceRename(transaction, before, after, actor)))
                .chain(() -> when(newFactor, () -> jobs.enqueue(transaction, assignment, Duration.ZERO)))
                .chain(() -> when(newMode, () -> jobs.wake(transaction, Set.of(Cause.PAUSED), after.id(), null)));
    }

    /**
     * The default branch must exist, unless the repository has no branches at all. The branch cannot vanish after this check, because
     * writes take the same row lock and never delete the default branch.
     */
    private Uni<Void> requireDefaultBranch(Sql transaction, Repository repository) {
        String name = Constants.R_HEADS + repository.defaultBranch();
        Uni<Void> requireNoBranches = deferred(() -> firstRef(transaction, repository, Constants.R_HEADS))
                .chain(branch ->
                        whenPresent(branch, other -> noSuchBranch(name, other).uni()));
        return firstRef(transaction, repository, name)
                .chain(first -> first.equals(Optional.of(name)) ? done() : requireNoBranches);
    }

    private Uni<Optional<String>> firstRef(Sql transaction, Repository repository, String prefix) {
        return refs.list(transaction, repository.id(), prefix, "", 1)
                .map(found -> found.stream().map(ref -> ref.name().value()).findFirst());
    }

    private static Problem noSuchBranch(String name, String other) {
        String detail = name + " does not exist, so clones would check out nothing. Push that branch first, or name one"
                + " that exists, such as " + other + ".";
        return ErrorCode.INVALID_STATE.because(detail).with("field", "default_branch");
    }

    private Uni<Repository> lock(Sql transaction, RepositoryId id, Consumer<Repository> precondition) {
        return catalog.lock(transaction, id)
                .map(Catalog.RepositoryWithMode::repository)
                .invoke(precondition);
    }

    private Uni<Void> announceRename(Sql transaction, Repository before, Repository after, String actor) {
        JsonObject names = after.name().toJson().put("from", before.name().relativePath());
        return events.record(transaction, EventType.REPOSITORY_RENAMED, after.id(), actor, names);
    }
}
