package dev.holdfast.feature.imports;

import dev.holdfast.feature.jobs.JobsResource;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.outbound.OutboundClient;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobRunner;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that makes a new repository from one on another server. */
@Path("/repositories/import")
@Tag(name = "Repositories")
public class ImportResource {
    private final Database database;
    private final ImportJob importJob;
    private final JobRunner runner;
    private final HistoryLoader loader;
    private final OutboundClient client;
    private final MixedVersions mixedVersions;
    private final Idempotency idempotency;
    private final int defaultFactor;

    ImportResource(
            Database database,
            ImportJob importJob,
            JobRunner runner,
            HistoryLoader loader,
            OutboundClient client,
            MixedVersions mixedVersions,
            Idempotency idempotency,
            Settings settings) {
        this.database = database;
        this.importJob = importJob;
        this.runner = runner;
        this.loader = loader;
        this.client = client;
        this.mixedVersions = mixedVersions;
        this.idempotency = idempotency;
        this.defaultFactor = settings.node().replicationFactor();
    }

    public record ImportRepository(
            @Schema(required = true) @Nullable String relativePath,

            @Schema(required = true, description = "An `http` or `https` URL, as `git clone` takes it.") @Nullable
            String url,

            @Nullable String username,

            @Schema(description = "Or a token. It is forgotten when the job is done or dead.", format = "password")
            @Nullable
            String password,

            @Nullable String virtualStorage,
            @Nullable Long replicationFactor) {
        /** The request as it may be stored. Even a hash of the credentials would let its reader test guesses. */
        private ImportRepository withoutCredentials(SourceUrl source) {
            return new ImportRepository(relativePath, source.toString(), null, null, virtualStorage, replicationFactor);
        }

        @Override
        public String toString() {
            return "an import of " + relativePath;
        }
    }

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "importRepository", summary = "Make a new repository from one on another server")
    public Uni<RestResponse<Job>> start(
            @Context Caller caller, @BeanParam IdempotentRequest retry, ImportRepository body) {
        NewRepository wanted = new NewRepository(
                RepositoryName.parse(body.virtualStorage(), "relative_path", body.relativePath()),
                null,
                body.replicationFactor() == null ? defaultFactor : NewRepository.parseFactor(body.replicationFactor()));
        SourceUrl source = SourceUrl.parse(body.url(), body.username(), body.password());
        IdempotencyKey key = idempotency.key(retry, body.withoutCredentials(source));
        return idempotency
                .once(key, Job.class, () -> enqueue(wanted.by(caller.name()), source, key))
                .map(JobsResource::accepted);
    }

    private Uni<Job> enqueue(NewRepository wanted, SourceUrl source, @Nullable IdempotencyKey key) {
        return client.checkUrl("url", source.toString())
                .chain(() -> mixedVersions.requireNone(FeatureLevel.LIFECYCLE, "imports"))
                .chain(() -> loader.site(wanted))
                .chain(site -> database.transaction(transaction -> importJob
                        .enqueue(transaction, wanted, site.target(), source)
                        .call(job -> idempotency.store(transaction, key, job))))
                .invoke(runner::poll);
    }
}
