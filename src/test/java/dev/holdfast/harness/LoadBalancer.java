package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * A real nginx with the configuration of docs/cluster.md, less its TLS. It leads to one node, because a test chooses the node that it
 * asks. It runs until the tests end, and logs to {@code target/node-logs}.
 */
final class LoadBalancer {
    private final int port = Fork.freePort();

    LoadBalancer(int nodePort) {
        Unchecked.run(() -> start(nodePort));
    }

    int port() {
        return port;
    }

    private void start(int nodePort) throws IOException {
        Path home = Leftovers.directory("nginx");
        Path log = Path.of("target", "node-logs", "nginx-" + LogCheck.testClass() + "-" + port + ".log")
                .toAbsolutePath();
        Files.writeString(home.resolve("nginx.conf"), config(nodePort));
        Process nginx = new ProcessBuilder(
                        new Tool("nginx").require(), "-p", home.toString(), "-c", "nginx.conf", "-e", "stderr")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Leftovers.watch(nginx.toHandle());
        // It writes this file once it listens.
        await().pollInterval(Duration.ofMillis(10))
                .until(() -> !nginx.isAlive() || Files.exists(home.resolve("nginx.pid")));
        assertThat(nginx.isAlive()).withFailMessage(Files.readString(log)).isTrue();
    }

    private String config(int nodePort) {
        String site = Production.fromManual("cluster.md", "nginx")
                .replaceFirst("( *server \\w+\\.internal:8080;\n)+", "server 127.0.0.1:" + nodePort + ";\n")
                .replace("listen 443 ssl;", "listen 127.0.0.1:" + port + ";")
                .replaceAll(" *ssl_certificate.*\n", "");
        assertThat(site)
                .as("the manual's configuration, with every address replaced")
                .doesNotContain(".internal", "ssl")
                .containsOnlyOnce("listen ")
                .contains("listen 127.0.0.1:");
        return """
                daemon off;
                master_process off;
                pid nginx.pid;
                error_log stderr warn;
                worker_rlimit_nofile 8192;
                events { worker_connections 4096; }
                http {
                    access_log off;
                    client_body_temp_path body;
                    proxy_temp_path proxy;
                    fastcgi_temp_path fastcgi;
                    uwsgi_temp_path uwsgi;
                    scgi_temp_path scgi;
                    %s
                }
                """.formatted(site);
    }
}
