package dev.holdfast.harness;

import io.vertx.core.Vertx;
import io.vertx.core.net.NetServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.Base64;

/** A new self-signed certificate for {@code 127.0.0.1} and no other name, with its key, as PEM files. */
public record Certificate(Path file, Path key) {
    private static final String PASSWORD = "password";

    public static Certificate create() {
        return Unchecked.get(() -> {
            Path directory = Leftovers.directory("certificate");
            Path storeFile = directory.resolve("store.p12");
            new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "keytool")
                                    .toString(),
                            "-genkeypair",
                            "-alias",
                            "server",
                            "-keyalg",
                            "RSA",
                            "-dname",
                            "CN=127.0.0.1",
                            "-ext",
                            "san=ip:127.0.0.1",
                            "-keystore",
                            storeFile.toString(),
                            "-storepass",
                            PASSWORD)
                    .start()
                    .waitFor();
            KeyStore store = KeyStore.getInstance(storeFile.toFile(), PASSWORD.toCharArray());
            return new Certificate(
                    pem(
                            directory.resolve("certificate.pem"),
                            "CERTIFICATE",
                            store.getCertificate("server").getEncoded()),
                    pem(
                            directory.resolve("key.pem"),
                            "PRIVATE KEY",
                            store.getKey("server", PASSWORD.toCharArray()).getEncoded()));
        });
    }

    private static Path pem(Path file, String label, byte[] content) throws IOException {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        Files.writeString(file, "-----BEGIN " + label + "-----\n" + text + "\n-----END " + label + "-----\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    }

    /** Puts TLS in front of a port on loopback, as for Redis, which is built without it. Gives the new port, which closes with {@code vertx}. */
    public int relay(Vertx vertx, int port) {
        NetServerOptions options = new NetServerOptions()
                .setSsl(true)
                .setKeyCertOptions(
                        new PemKeyCertOptions().setCertPath(file.toString()).setKeyPath(key.toString()));
        return vertx.createNetServer(options)
                .exceptionHandler(refusedByClient -> {})
                .connectHandler(client -> {
                    client.pause();
                    vertx.createNetClient().connect(port, "127.0.0.1").onSuccess(server -> {
                        client.pipeTo(server);
                        server.pipeTo(client);
                    });
                })
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }
}
