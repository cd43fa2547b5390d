package dev.holdfast.feature.webhooks;

import static dev.holdfast.platform.async.Unis.just;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.webhooks.WebhooksTable.Subscription;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.Page;
import dev.holdfast.platform.outbound.OutboundClient;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.EventType;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.ResponseHeader;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The REST API of webhooks. Only an unlimited admin may use it, because a webhook makes nodes call any URL, and sees every repository. */
@Path("/webhooks")
@Tag(name = "Webhooks")
public class WebhooksResource {
    private static final String TYPES = "Only events of these types. Null for all.";
    private static final String REPOSITORIES = "Only events of these repositories. Null for all.";

    private final WebhookService webhooks;
    private final OutboundClient outbound;

    public record NewWebhook(
            @Schema(required = true) @Nullable String url,

            @Schema(implementation = EventType[].class, description = TYPES) @Nullable
            JsonNode types,

            @Schema(implementation = long[].class, description = REPOSITORIES) @Nullable
            JsonNode repositoryIds,

            @Schema(
                    description =
                            "Keeps its events back until it is resumed, so that the receiver can get the secret first.")
            @Nullable
            Boolean paused) {}

    /** Absent fields stay as they are. The filters are nodes of JSON, which tell null from an absent field. */
    public record WebhookChange(
            @Nullable String url,

            @Schema(implementation = EventType[].class, description = TYPES) @Nullable
            JsonNode types,

            @Schema(implementation = long[].class, description = REPOSITORIES) @Nullable
            JsonNode repositoryIds,

            @Nullable Boolean paused,

            @Schema(description = "Makes a new secret. For a day, deliveries are signed with the old one too.")
            @Nullable
            Boolean renewSecret) {}

    public record Redelivery(
            @Schema(required = true, description = "The first event to send.") @Nullable
            Long fromEventId) {}

    WebhooksResource(WebhookService webhooks, OutboundClient outbound) {
        this.webhooks = webhooks;
        this.outbound = outbound;
    }

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "createWebhook", summary = "Have events sent to a URL, from now on")
    public Uni<RestResponse<Webhook>> create(NewWebhook request) {
        EventFilter filter = WebhookFields.filter(EventFilter.ALL, request.types(), request.repositoryIds());
        return checkUrl(request.url())
                .chain(url -> webhooks.create(new Subscription(url, filter, Boolean.TRUE.equals(request.paused()))))
                .map(webhook -> RestResponse.ResponseBuilder.create(RestResponse.Status.CREATED, webhook)
                        .header("Location", HttpEdge.API + "/webhooks/" + webhook.id())
                        .header("Cache-Control", "no-store")
                        .build());
    }

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listWebhooks", summary = "List the webhooks, without their secrets")
    public Uni<RestResponse<List<Webhook>>> list(@BeanParam Page page) {
        return webhooks.list(page.afterNumber(0), page.fetch())
                .map(rows -> page.of(rows, Webhook::id, WebhooksTable.fillAPage(rows)));
    }

    @GET
    @Path("/{id}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "getWebhook", summary = "Tell how a webhook is doing")
    public Uni<Webhook> get(@RestPath long id) {
        return webhooks.get(id);
    }

    @PATCH
    @Path("/{id}")
    @ResponseHeader(name = "Cache-Control", value = "no-store")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "updateWebhook", summary = "Change, pause or resume a webhook, or renew its secret")
    public Uni<Webhook> update(@RestPath long id, WebhookChange change) {
        return newUrl(id, change.url())
                .chain(url -> webhooks.update(
                        id, before -> changed(before, url, change), Boolean.TRUE.equals(change.renewSecret())));
    }

    @DELETE
    @Path("/{id}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "deleteWebhook", summary = "Delete a webhook")
    public Uni<Void> delete(@RestPath long id) {
        return webhooks.delete(id);
    }

    @POST
    @Path("/{id}/redeliver")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "redeliverWebhook", summary = "Send an event and all later ones again")
    public Uni<Webhook> redeliver(@RestPath long id, Redelivery request) {
        return webhooks.redeliver(id, Input.required("from_event_id", request.fromEventId()));
    }

    @POST
    @Path("/{id}/retry")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "retryWebhook", summary = "Try a failing webhook now, instead of after its back-off")
    public Uni<Webhook> retry(@RestPath long id) {
        return webhooks.retry(id);
    }

    /** Empty if the URL stays. It does if it is sent back as it was shown, which is without its credentials. */
    private Uni<Optional<Secret>> newUrl(long id, @Nullable String given) {
        if (given == null) {
            return just(Optional.empty());
        }
        return webhooks.get(id)
                .chain(shown -> shown.url().equals(given.strip())
                        ? just(Optional.<Secret>empty())
                        : checkUrl(given).map(Optional::of));
    }

    private Uni<Secret> checkUrl(@Nullable String given) {
        return outbound.checkUrl("url", WebhookFields.url(given));
    }

    private static Subscription changed(Subscription before, Optional<Secret> url, WebhookChange change) {
        return new Subscription(
                url.orElse(before.url()),
                WebhookFields.filter(before.filter(), change.types(), change.repositoryIds()),
                Objects.requireNonNullElse(change.paused(), before.paused()));
    }
}
