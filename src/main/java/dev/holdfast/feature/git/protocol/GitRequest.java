package dev.holdfast.feature.git.protocol;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import io.smallrye.mutiny.Multi;
import io.vertx.core.buffer.Buffer;

/**
 * One request of a Git client, as a transport hands it over. The transport has checked that the caller may see the repository.
 *
 * @param gzip whether the input is compressed. The replica that reads the input inflates it
 */
public record GitRequest(
        Caller caller,
        RepositoryId id,
        boolean version2,
        boolean gzip,
        Multi<Buffer> input,
        GitOutput output,
        StartDeadline deadline) {}
