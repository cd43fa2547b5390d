package dev.holdfast.bench;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Fork;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The baseline for Git: {@code git http-backend} behind nginx and fcgiwrap, syncing what it receives. */
final class HttpBackend implements AutoCloseable {
    private final Path root = Leftovers.directory("http-backend");
    private final int port = Fork.freePort();
    private final List<Process> processes = new ArrayList<>();

    HttpBackend() throws IOException {
        Files.writeString(root.resolve("nginx.conf"), """
                daemon off; master_process off; pid %1$s/nginx.pid; error_log %1$s/error.log;
                events {}
                http {
                  access_log off; client_max_body_size 0;
                  client_body_temp_path %1$s/body; fastcgi_temp_path %1$s/fastcgi;
                  proxy_temp_path %1$s/proxy; uwsgi_temp_path %1$s/uwsgi; scgi_temp_path %1$s/scgi;
                  server {
                    listen 127.0.0.1:%2$d;
                    location / {
                      fastcgi_pass unix:%1$s/socket; fastcgi_buffering off; fastcgi_buffer_size 64k; fastcgi_buffers 8 64k;
                      fastcgi_request_buffering off; client_body_buffer_size 64k;
                      include /etc/nginx/fastcgi_params;
                      fastcgi_param SCRIPT_FILENAME %3$s/git-http-backend;
                      fastcgi_param GIT_PROJECT_ROOT %1$s; fastcgi_param GIT_HTTP_EXPORT_ALL 1; fastcgi_param PATH_INFO $uri;
                    }
                  }
                }""".formatted(
                        root, port, Git.empty("").run("--exec-path")));
        start("fcgiwrap", "-c", "16", "-s", "unix:" + root.resolve("socket"));
        start(
                "nginx",
                "-e",
                root.resolve("error.log").toString(),
                "-c",
                root.resolve("nginx.conf").toString());
        await().until(() -> Files.exists(root.resolve("socket")) && Files.exists(root.resolve("nginx.pid")));
    }

    /** Gives the URL of a new repository that, like Holdfast, checks and syncs what is pushed. */
    String create(String name) {
        Shell.run(root, """
                git init -q --bare -b main "$1"; cd "$1"
                git config http.receivepack true; git config receive.fsckObjects true
                git config core.fsync committed,reference; git config receive.autogc false
                for flaw in zeroPaddedFilemode badTimezone missingSpaceBeforeDate; do git config receive.fsck.$flaw ignore; done""", name);
        return "http://127.0.0.1:" + port + "/" + name;
    }

    void repackWithBitmaps(String name) {
        Shell.run(root.resolve(name), "git repack -adbq && git pack-refs --all");
    }

    @Override
    public void close() {
        for (Process process : processes) {
            List<ProcessHandle> workers = process.descendants().toList();
            process.destroyForcibly();
            workers.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private void start(String... command) throws IOException {
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(root.resolve(command[0] + ".out").toFile())
                .start();
        Leftovers.watch(process.toHandle());
        processes.add(process);
    }
}
