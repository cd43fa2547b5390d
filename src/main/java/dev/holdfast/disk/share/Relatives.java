package dev.holdfast.disk.share;

import dev.holdfast.model.RepositoryId;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The directories of some of a replica's relatives on this disk.
 *
 * @param network the first repository of the fork network
 * @param upstream those of the parent and of the network's first repository
 * @param others those of a bounded number of other relatives
 */
public record Relatives(RepositoryId network, List<Path> upstream, List<Path> others) {
    public boolean isEmpty() {
        return upstream.isEmpty() && others.isEmpty();
    }

    public List<Path> all() {
        return Stream.concat(upstream.stream(), others.stream()).distinct().toList();
    }

    Relatives preferring(List<Path> directories) {
        return new Relatives(
                network,
                upstream,
                Stream.concat(directories.stream(), others.stream()).distinct().toList());
    }
}
