package dev.holdfast.damage;

import static dev.holdfast.harness.ReplicaFile.BITMAP;
import static dev.holdfast.harness.ReplicaFile.COMMIT_GRAPH;
import static dev.holdfast.harness.ReplicaFile.INDEX;
import static dev.holdfast.harness.ReplicaFile.PACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;

import dev.holdfast.feature.housekeeping.ForkFamily;
import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.time.Duration;
import java.util.stream.Stream;

/** The files that a repository shares with its forks, before they are damaged and after they are healed. */
final class SharedFiles {
    private SharedFiles() {}

    static ForkFamily housekeptWithForks(Node node) {
        ForkFamily family = new ForkFamily(node, 64);
        family.parent.prune(0);
        family.fork(2);
        family.all()
                .forEach(repo -> await().until(() -> !PACK.in(repo.directory()).isEmpty()));
        assertShared(family);
        return family;
    }

    /** Looks only at the files and the catalog, so that no request meets the damage. */
    static void awaitIntactAndShared(ForkFamily family) {
        await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(() -> {
            for (Repo repo : family.all()) {
                assertThat(FileFlaws.of(repo.directory())).isEmpty();
                repo.get("/replicas").body("state", everyItem(equalTo("sound")));
            }
            assertShared(family);
        });
    }

    private static void assertShared(ForkFamily family) {
        Stream.of(PACK, INDEX, BITMAP, COMMIT_GRAPH).forEach(kind -> ForkFamily.assertOneFile(kind, family.all()));
    }
}
