package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Settings;
import io.fabric8.kubernetes.api.model.Service;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A PostgreSQL and a Redis for nodes that are started from the manifests. Each has TLS beside its plain port, so any overlay fits. */
public final class ManifestStores implements AutoCloseable {
    private final Stores stores = Stores.isolated();
    private final Vertx vertx = Vertx.vertx();
    private final Path authorities = Leftovers.directory("authorities");

    /** The keys of the Secret, as docs/kubernetes.md lists them. */
    private final Map<String, String> secret;

    public ManifestStores() throws IOException {
        Certificate certificate = Certificate.create();
        Files.setPosixFilePermissions(authorities, PosixFilePermissions.fromString("rwxr-xr-x"));
        for (String name : List.of("postgresql.pem", "redis.pem")) {
            Path copy = Files.copy(certificate.file(), authorities.resolve(name));
            Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-r--r--"));
        }
        stores.sql("ALTER SYSTEM SET ssl_cert_file = '" + certificate.file() + "'");
        stores.sql("ALTER SYSTEM SET ssl_key_file = '" + certificate.key() + "'");
        stores.sql("ALTER SYSTEM SET ssl = on");
        stores.postgres().stop();
        stores.postgres().start();
        URI postgres = URI.create(stores.databaseUrl());
        URI redis = URI.create(stores.redisUrl());
        secret = Map.of(
                "admin-token",
                Node.ADMIN_TOKEN,
                "cluster-secret",
                Cluster.SECRET,
                "database-url",
                "postgresql://" + postgres.getAuthority() + "/holdfast",
                "redis-url",
                "redis://" + redis.getAuthority(),
                "postgresql-password",
                postgres.getUserInfo().replaceFirst(".*:", ""),
                "redis-password",
                redis.getUserInfo().replaceFirst(".*:", ""),
                "redis-address",
                redis.getUserInfo() + "@127.0.0.1:" + certificate.relay(vertx, redis.getPort()));
    }

    /** The files of the ConfigMap {@code holdfast-ca}. */
    public Path authorities() {
        return authorities;
    }

    /**
     * The rendered environment of the pod with this name. Its addresses lead to these stores and to {@code node} on loopback. The
     * variables that say where the node listens are checked, and then left out.
     */
    public Map<String, String> environment(Manifests manifests, String name, Node node) {
        Map<String, String> env =
                manifests.environment(Map.of("metadata.name", name, "status.podIP", "127.0.0.1"), secret);
        Settings.Stop stop = OperatorSettings.from(new Environment(env)).stop();
        assertThat(stop.delay().plus(stop.timeout()).toSeconds())
                .isLessThan(manifests.pod().getTerminationGracePeriodSeconds());
        assertThat(env.remove("QUARKUS_HTTP_PORT")).isEqualTo(Integer.toString(manifests.port("http")));
        assertThat(env.remove("QUARKUS_MANAGEMENT_PORT")).isEqualTo(Integer.toString(manifests.port("management")));
        assertThat(env.remove("QUARKUS_HTTP_HOST")).isEqualTo("0.0.0.0");
        assertThat(env.remove("QUARKUS_MANAGEMENT_HOST")).isEqualTo("0.0.0.0");
        assertThat(env.keySet()).noneMatch(variable -> variable.startsWith("QUARKUS_"));

        Map<String, String> local =
                new HashMap<>(Map.of("127.0.0.1:" + manifests.port("http"), "127.0.0.1:" + node.port()));
        Map<String, Integer> storePorts = Map.of(
                "postgresql", stores.postgres().port(), "redis", stores.redis().port());
        for (Service service : manifests.all(Service.class)) {
            service.getSpec().getPorts().stream()
                    .filter(port -> storePorts.containsKey(port.getName()))
                    .forEach(port -> local.put(
                            service.getMetadata().getName() + ":" + port.getPort(),
                            "127.0.0.1:" + storePorts.get(port.getName())));
        }
        local.forEach((rendered, here) -> env.replaceAll((variable, value) -> value.replace(rendered, here)));
        assertThat(List.of(env.get("HOLDFAST_DATABASE_URL"), env.get("HOLDFAST_REDIS_URL")))
                .allMatch(url -> url.contains("@127.0.0.1:"));
        assertThat(env).containsEntry("HOLDFAST_NODE_URL", node.url());
        return env;
    }

    @Override
    public void close() {
        vertx.close();
        stores.close();
    }
}
