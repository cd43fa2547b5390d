package dev.holdfast.feature.repositories;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.catalog.RepositoryListing.Query;
import dev.holdfast.store.catalog.RepositoryListing.Sort;
import dev.holdfast.store.catalog.RepositoryName;
import jakarta.ws.rs.QueryParam;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.jspecify.annotations.Nullable;

/** The query parameters of {@code GET /repositories}, taken as a {@code @BeanParam}. */
public class ListingParameters {
    @QueryParam("prefix")
    @Nullable
    String prefix;

    @QueryParam("virtual_storage")
    @Nullable
    String virtualStorage;

    @QueryParam("all_storages")
    @Parameter(
            description =
                    "Lists the repositories of every virtual storage. It cannot be combined with `virtual_storage`.")
    boolean allStorages;

    @QueryParam("search")
    @Parameter(
            description = "Any part of the path, in any letter case, or an ID."
                    + " It looks in every virtual storage unless one is named.")
    @Nullable
    String search;

    @QueryParam("sort")
    @Parameter(
            description = "By `name`, which is the default, or by `size`, largest first.",
            schema = @Schema(enumeration = {"name", "size"}))
    @Nullable
    String sort;

    @QueryParam("deleted")
    @Parameter(description = "Lists the deleted repositories that some disk still has. It needs the scope `admin`.")
    boolean deleted;

    Query check(Caller caller) {
        String text = partOfName("search", search);
        if (allStorages && virtualStorage != null) {
            throw Input.invalid("all_storages", "cannot be given together with virtual_storage");
        }
        boolean everywhere = allStorages || (text != null && virtualStorage == null);
        return new Query(
                caller,
                everywhere ? null : RepositoryName.parseVirtualStorage(virtualStorage),
                partOfName("prefix", prefix),
                text,
                sort == null || sort.isEmpty() ? Sort.NAME : Input.constant("sort", sort, Sort.class));
    }

    private static @Nullable String partOfName(String field, @Nullable String value) {
        return value == null || value.isEmpty() ? null : Input.line(field, value, RepositoryName.MAX_BYTES);
    }
}
