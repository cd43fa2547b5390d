package dev.holdfast.feature.git;

import static org.awaitility.Awaitility.await;

import dev.holdfast.app.embedded.Ports;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Tool;
import dev.holdfast.harness.Unchecked;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Real nginx before a node, as it comes but for a shorter read time-out. So it buffers requests and answers. */
final class Nginx implements AutoCloseable {
    private final int port = Ports.free();
    private final Process process;

    Nginx(String nodeUrl, Duration readTimeout) {
        String nginx = new Tool("nginx").require();
        Path home = Leftovers.directory("nginx");
        Unchecked.run(() -> Files.writeString(home.resolve("nginx.conf"), config(nodeUrl, readTimeout)));
        process = Unchecked.get(
                new ProcessBuilder(nginx, "-p", home.toString(), "-c", "nginx.conf", "-e", "error.log")::start);
        Leftovers.watch(process.toHandle());
        await().ignoreExceptions().untilAsserted(() -> new Socket(InetAddress.getLoopbackAddress(), port).close());
    }

    String url(Repo repo) {
        return repo.url().replace(repo.node().url(), "http://127.0.0.1:" + port);
    }

    @Override
    public void close() {
        process.destroy();
    }

    private String config(String nodeUrl, Duration readTimeout) {
        return """
                daemon off;
                master_process off;
                pid nginx.pid;
                events {}
                http {
                    access_log off;
                    client_body_temp_path body;
                    proxy_temp_path proxy;
                    fastcgi_temp_path fastcgi;
                    uwsgi_temp_path uwsgi;
                    scgi_temp_path scgi;
                    client_max_body_size 0;
                    proxy_read_timeout %ds;
                    server {
                        listen 127.0.0.1:%d;
                        location / { proxy_pass %s; }
                    }
                }
                """.formatted(readTimeout.toSeconds(), port, nodeUrl);
    }
}
