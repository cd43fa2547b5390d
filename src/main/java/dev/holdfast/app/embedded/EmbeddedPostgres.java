package dev.holdfast.app.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.platform.config.Secret;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.tukaani.xz.XZInputStream;

/** PostgreSQL, run from the binaries on the class path, with its own durable defaults. */
public final class EmbeddedPostgres extends EmbeddedStore {
    /** The name includes the major version, because the data's format changes with it. */
    private static final String DISTRIBUTION = "postgresql-17";

    private static final int STATUS_LINE = 7;

    private final Path distribution;
    private final Path data;
    private boolean readOnly;

    /** Keeps its data in {@code home}, and unpacks its binaries below {@code programs}. */
    public EmbeddedPostgres(Path home, Path programs) {
        super(home);
        this.distribution = programs.resolve(DISTRIBUTION);
        this.data = home.resolve("data");
    }

    /** Makes the server refuse writes from its next start on. A node does not accept such a server. */
    public EmbeddedPostgres readOnly() {
        readOnly = true;
        return this;
    }

    /** Whether a start has created the database. */
    public boolean hasData() {
        return Files.exists(data);
    }

    @Override
    void install() throws IOException {
        if (!Files.exists(distribution)) {
            unpack();
        }
        if (!hasData()) {
            Path draft = PrivateFiles.draftOf(data);
            run(
                    "",
                    tool(
                            "initdb",
                            "--pgdata=" + draft,
                            "--username=holdfast",
                            "--pwfile=" + home.resolve("password"),
                            "--auth=scram-sha-256",
                            "--encoding=UTF8",
                            "--locale=C",
                            "--data-checksums"));
            run(
                    "CREATE DATABASE holdfast\n",
                    tool("postgres", "--single", "-D", draft.toString(), "-c", "exit_on_error=on", "postgres"));
            PrivateFiles.moveIntoPlace(draft, data);
        }
    }

    @Override
    Path program() {
        return distribution.resolve("bin/postgres");
    }

    @Override
    Path pidFile() {
        return data.resolve("postmaster.pid");
    }

    @Override
    List<String> command(int port, Secret password) {
        List<String> command = new ArrayList<>(tool(
                "postgres",
                "-D",
                data.toString(),
                "--port=" + port,
                "--listen_addresses=127.0.0.1",
                "--unix_socket_directories=",
                "--fsync=on",
                "--synchronous_commit=on",
                "--max_connections=200",
                "--log_checkpoints=off"));
        if (readOnly) {
            command.add("--default_transaction_read_only=on");
        }
        return command;
    }

    @Override
    boolean isReady() {
        return lines(pidFile()).stream().skip(STATUS_LINE).anyMatch(status -> status.startsWith("ready"));
    }

    @Override
    String url(int port, Secret password) {
        return "postgresql://holdfast:" + password.reveal() + "@127.0.0.1:" + port + "/holdfast?sslmode=disable";
    }

    /** Sends SIGINT through pg_ctl. SIGTERM, the only gentle signal that Java can send, would wait for every client to leave. */
    @Override
    void askToStop(ProcessHandle server) {
        try {
            run("", tool("pg_ctl", "kill", "INT", Long.toString(server.pid())));
        } catch (IOException e) {
            server.destroy();
        }
    }

    /** PostgreSQL refuses to run as root. In a user namespace it runs as {@code nobody}, while its files still belong to us. */
    private List<String> tool(String name, String... arguments) {
        List<String> command =
                new ArrayList<>(new UnixSystem().getUid() == 0 ? List.of("unshare", "--user") : List.of());
        command.add(distribution.resolve("bin").resolve(name).toString());
        command.addAll(List.of(arguments));
        return command;
    }

    private void run(String input, List<String> command) throws IOException {
        Process process = launch(command);
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        if (process.onExit().join().exitValue() != 0) {
            throw failure();
        }
    }

    private void unpack() throws IOException {
        Path draft = PrivateFiles.draftOf(distribution);
        try (TarArchiveInputStream archive =
                new TarArchiveInputStream(new XZInputStream(new BufferedInputStream(archive())))) {
            for (TarArchiveEntry entry = archive.getNextEntry(); entry != null; entry = archive.getNextEntry()) {
                Path file = draft.resolve(entry.getName());
                Files.createDirectories(entry.isDirectory() ? file : requireNonNull(file.getParent()));
                if (entry.isSymbolicLink()) {
                    Files.createSymbolicLink(file, Path.of(entry.getLinkName()));
                } else if (entry.isFile()) {
                    DurableFiles.write(file, archive::transferTo);
                    file.toFile().setExecutable((entry.getMode() & 0b001_000_000) != 0);
                }
            }
        }
        PrivateFiles.moveIntoPlace(draft, distribution);
    }

    private static InputStream archive() throws IOException {
        String name = "postgres-" + (System.getProperty("os.name").startsWith("Mac") ? "darwin" : "linux")
                + (System.getProperty("os.arch").equals("aarch64") ? "-arm_64" : "-x86_64") + ".txz";
        InputStream archive = EmbeddedPostgres.class.getResourceAsStream("/" + name);
        if (archive == null) {
            throw new IOException("this package was built for another platform and has no " + name);
        }
        return archive;
    }
}
