package dev.holdfast.app.embedded;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import redis.embedded.core.ExecutableProvider;
import redis.embedded.model.OsArchitecture;

/** Redis, run from the binaries on the class path. It saves nothing to disk, because it holds only leases of a few seconds. */
public final class EmbeddedRedis extends EmbeddedStore {
    private final Path programs;

    /** Keeps its files in {@code home}, and unpacks its binary below {@code programs}. */
    public EmbeddedRedis(Path home, Path programs) {
        super(home);
        this.programs = programs;
    }

    @Override
    void install() throws IOException {
        if (Files.exists(program())) {
            return;
        }
        String name = ExecutableProvider.newProvidedVersionsMap().get(OsArchitecture.detectOSandArchitecture());
        Files.createDirectories(programs);
        Path draft = PrivateFiles.draftOf(program());
        try (InputStream binary = ExecutableProvider.class.getResourceAsStream(requireNonNull(name))) {
            Files.write(
                    draft, requireNonNull(binary).readAllBytes(), StandardOpenOption.CREATE, StandardOpenOption.SYNC);
        }
        draft.toFile().setExecutable(true);
        PrivateFiles.moveIntoPlace(draft, program());
    }

    @Override
    Path program() {
        return programs.resolve("redis-server");
    }

    @Override
    Path pidFile() {
        return home.resolve("pid");
    }

    /** The password goes in a file, since every user can read a command line. */
    @Override
    List<String> command(int port, Secret password) throws IOException {
        Path config = home.resolve("redis.conf");
        PrivateFiles.write(config, """
                bind 127.0.0.1
                port %s
                requirepass %s
                pidfile pid
                save ""
                databases 1024
                set-proc-title no
                ignore-warnings ARM64-COW-BUG
                """.formatted(port, password.reveal()));
        return List.of(program().toString(), config.toString());
    }

    /** Redis writes its pid file once it listens. */
    @Override
    boolean isReady() {
        return !lines(pidFile()).isEmpty();
    }

    @Override
    String url(int port, Secret password) {
        return "redis://default:" + password.reveal() + "@127.0.0.1:" + port;
    }

    @Override
    void askToStop(ProcessHandle server) {
        server.destroy();
    }
}
