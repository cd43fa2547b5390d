package dev.holdfast.feature.rules;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import dev.holdfast.store.rules.Rule;
import dev.holdfast.store.rules.RulesTable;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** The routes for a repository's rules, which are read and replaced as a whole. */
@Path("/repositories/{id}/rules")
@Tag(name = "Policy")
public class RulesResource {
    private final Database database;
    private final Catalog catalog;
    private final RulesTable rules;
    private final MixedVersions mixedVersions;

    RulesResource(Database database, Catalog catalog, RulesTable rules, MixedVersions mixedVersions) {
        this.database = database;
        this.catalog = catalog;
        this.rules = rules;
        this.mixedVersions = mixedVersions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getRules", summary = "Read the rules about who may change which ref")
    public Uni<List<Rule>> get(@Context Caller caller, @RestPath long id) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        return catalog.get(repository).chain(() -> rules.list(database.lookups(), repository));
    }

    @PUT
    @Needs(Scope.ADMIN)
    @Operation(operationId = "putRules", summary = "Replace all the rules of a repository")
    public Uni<List<Rule>> put(@Context Caller caller, @RestPath long id, List<@Nullable RuleInput> body) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        List<Rule> wanted = RuleInput.parseAll(body);
        return when(!wanted.isEmpty(), () -> mixedVersions.requireNone(FeatureLevel.POLICY, "rules"))
                .chain(() -> database.transaction(transaction -> catalog.lock(transaction, repository)
                        .chain(() -> rules.replace(transaction, repository, wanted))))
                .replaceWith(wanted);
    }
}
