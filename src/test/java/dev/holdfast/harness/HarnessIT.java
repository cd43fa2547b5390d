package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The harness's own tools, where a fault in one would let other tests pass for the wrong reason. */
@Tag("slow")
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
    void aStalledProxyHoldsBytesBackAndACutOneDropsThem() throws IOException {
        try (Proxy proxy = Proxy.to(Stores.fresh().redisUrl());
                Socket client = new Socket(
                        InetAddress.getLoopbackAddress(),
                        URI.create(proxy.url()).getPort())) {
            BufferedReader answers = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
            proxy.stall();
            client.getOutputStream().write("PING\r\n".getBytes(UTF_8));
            client.setSoTimeout(200);
            assertThatThrownBy(answers::readLine).isInstanceOf(SocketTimeoutException.class);

            client.setSoTimeout(30_000);
            proxy.restore();
            assertThat(answers.readLine()).startsWith("-NOAUTH");

            proxy.cut();
            assertThat(answers.readLine()).isNull();
        }
    }

    @Test
    void aFrozenNodeAnswersOnlyOnceItIsResumed() throws Exception {
        try (Node node = Node.on(Stores.fresh()).start()) {
            node.management().get("/q/health/live").statusCode(200);
            node.freeze();
            CompletableFuture<Integer> answer = CompletableFuture.supplyAsync(
                    () -> node.management().get("/q/health/live").extract().statusCode());
            assertThatThrownBy(() -> answer.get(300, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);

            node.resume();
            assertThat(answer.get()).isEqualTo(200);
        }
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
