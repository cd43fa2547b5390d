package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The harness's own tools, where a fault in one would let other tests pass for the wrong reason. */
class HarnessIT {
    @Test
    void installationsShareNoKeys() {
        Stores one = Stores.fresh();
        one.redis(redis -> redis.set("key", "value"));

        assertThat(one.<String>redis(redis -> redis.get("key"))).isEqualTo("value");
        assertThat(Stores.fresh().<String>redis(redis -> redis.get("key"))).isNull();
    }

    @Test
    void gitMakesDistinctCommitsThatCanBeCloned() {
        Git git = Git.init("token");
        String first = git.commit("same");

        assertThat(git.commit("same")).isNotEqualTo(first);
        assertThat(git.commits("many", 3)).hasSize(3).doesNotHaveDuplicates();
        assertThat(Git.cloneOf(git.directory().toString(), "token").run("rev-parse", "HEAD~"))
                .isEqualTo(first);
    }

    @Test
    void aMetricIsReadByItsLabels() {
        assertThat(Node.shared().metric("jvm_memory_used_bytes", "area=heap")).isPositive();
        assertThat(Node.shared().metric("jvm_memory_used_bytes", "area=none")).isZero();
    }

    @Test
    void aFaultInALogIsFoundOnceUnlessItIsAllowed() throws IOException {
        NodeLog log = new NodeLog();
        log.allow("expected");
        Files.writeString(
                Path.of(log.toString()),
                "Thread has been blocked for ages, as expected\nThread has been blocked for 2 s\n");

        assertThat(log.newFault().orElseThrow()).contains("2 s").doesNotContain("ages");
        assertThat(log.newFault()).isEmpty();
    }
}
