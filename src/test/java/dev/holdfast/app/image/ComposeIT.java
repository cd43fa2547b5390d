package dev.holdfast.app.image;

import static dev.holdfast.app.image.NodeContainer.JVM_IMAGE;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.app.startup.Walkthrough;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Settings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Has Compose render compose.yaml, and runs its three nodes as rendered. The tests' own stores stand in for the file's. */
@Tag("slow")
@EnabledIfSystemProperty(named = JVM_IMAGE, matches = ".+", disabledReason = "Needs the images: bin/test-images")
class ComposeIT {
    private static final List<String> NODES = List.of("a", "b", "c");
    private static final Pattern WRITE_SECRETS = Pattern.compile("```sh\n([^`]*> \\.env[^`]*)```");

    @TempDir
    Path directory;

    private Path secrets;

    @BeforeEach
    void writeTheSecretsAsTheManualSays() throws IOException {
        Matcher commands = WRITE_SECRETS.matcher(Files.readString(Path.of("docs/images.md")));
        assertThat(commands.find()).isTrue();
        Execution.of("env", "--chdir=" + directory, "sh", "-ec", commands.group(1))
                .output();
        secrets = directory.resolve(".env");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(secrets)))
                .isEqualTo("rw-------");
    }

    @Test
    void noSecretHasADefault() throws IOException {
        List<String> lines = Files.readAllLines(secrets);
        assertThat(lines).hasSize(4);
        for (String missing : lines) {
            Files.write(
                    secrets,
                    lines.stream().filter(line -> !line.equals(missing)).toList());

            Execution refused = render();

            assertThat(refused.status()).isNotZero();
            assertThat(refused.err())
                    .contains("required variable " + missing.replaceFirst("=.*", ""), "docs/images.md");
        }
    }

    @Test
    void onlyTheNodesApiIsPublishedAndOnlyOnLoopback() {
        JsonNode services = render().json().path("services");
        List<String> published = new ArrayList<>();
        for (Map.Entry<String, JsonNode> service : services.properties()) {
            assertThat(service.getValue().has("network_mode")).isFalse();
            for (JsonNode port : service.getValue().path("ports")) {
                published.add("%s %s:%s:%s"
                        .formatted(
                                service.getKey(),
                                port.path("host_ip").asText(),
                                port.path("published").asText(),
                                port.path("target").asText()));
            }
        }

        assertThat(published)
                .containsExactly("a 127.0.0.1:8080:8080", "b 127.0.0.1:8081:8080", "c 127.0.0.1:8082:8080");
    }

    @Test
    void theNodesSignInWithThePasswordsThatTheStoresAreGiven() {
        JsonNode services = render().json().path("services");
        Map<String, String> postgres = environment(services.path("postgresql"));
        List<String> redis = words(services.at("/redis/command"));
        for (String name : NODES) {
            Map<String, String> node = environment(services.path(name));

            assertThat(URI.create(node.get("HOLDFAST_DATABASE_URL")))
                    .hasUserInfo(postgres.get("POSTGRES_USER") + ":" + postgres.get("POSTGRES_PASSWORD"))
                    .hasPath("/" + postgres.get("POSTGRES_USER"));
            assertThat(redis).containsSequence("--requirepass", password(node.get("HOLDFAST_REDIS_URL")));
        }
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void theThreeNodesTurnHealthyAndPassTheWalkthrough() throws IOException {
        try (Stores stores = Stores.isolated()) {
            // The later line of a variable counts.
            Files.write(
                    secrets,
                    List.of(
                            "POSTGRESQL_PASSWORD=" + password(stores.databaseUrl()),
                            "REDIS_PASSWORD=" + password(stores.redisUrl())),
                    APPEND);
            JsonNode services = render().json().path("services");
            String[] healthCheck = healthCheck(services);
            try (Deployment deployment = new Deployment(container -> await().atMost(Duration.ofMinutes(3))
                    .untilAsserted(() -> container.exec(healthCheck).output()))) {
                List<NodeContainer> containers = new ArrayList<>();
                for (String name : NODES) {
                    containers.add(configure(deployment.add(JVM_IMAGE), name, services.path(name), stores));
                }
                deployment.start();

                try (Walkthrough shell = deployment.walkthrough()) {
                    deployment.follow(shell);
                }

                NodeContainer first = containers.get(0);
                stores.postgres().stop();
                await().untilAsserted(() ->
                        first.node().management().get("/q/health/ready").statusCode(503));
                assertThat(first.exec(healthCheck)).isEqualTo(new Execution(1, "", ""));
            }
        }
    }

    /** The secrets of whoever runs the test would take precedence over the file's, so Compose gets no environment. */
    private Execution render() {
        return Execution.of(
                "env",
                "-i",
                "PATH=" + System.getenv("PATH"),
                "HOME=" + directory,
                "docker-compose",
                "--file=compose.yaml",
                "--env-file=" + secrets,
                "config",
                "--format=json");
    }

    /** Only host names and ports differ from what was rendered. */
    private static NodeContainer configure(NodeContainer container, String name, JsonNode service, Stores stores) {
        assertThat(service.at("/build/dockerfile").asText()).isEqualTo("Containerfile.jvm");
        assertThat(words(service.path("cap_drop"))).containsExactly("ALL");
        Node node = container.node();
        Map<String, String> env = environment(service);
        Settings.Stop stop = OperatorSettings.from(new Environment(env)).stop();
        assertThat(stop.delay().plus(stop.timeout()))
                .isLessThan(
                        Duration.parse("PT" + service.path("stop_grace_period").asText()));
        env.replaceAll((variable, value) -> value.replace(
                        "@postgresql:5432/", "@127.0.0.1:" + stores.postgres().port() + "/")
                .replace("@redis:6379", "@127.0.0.1:" + stores.redis().port())
                .replace("http://" + name + ":8080", node.url()));
        assertThat(env).containsEntry("HOLDFAST_NODE_URL", node.url());
        assertThat(List.of(env.get("HOLDFAST_DATABASE_URL"), env.get("HOLDFAST_REDIS_URL")))
                .allMatch(url -> url.contains("@127.0.0.1:"));
        for (String temporary : words(service.path("tmpfs"))) {
            String[] pathAndSize = temporary.split(":", 2);
            container.mount(Mount.temporary(pathAndSize[0], pathAndSize[1]));
        }
        assertThat(service.path("volumes")).hasSize(1);
        assertThat(service.at("/volumes/0/source").asText()).isEqualTo("node-" + name);
        return container
                .env(env)
                .namedVolume(service.at("/volumes/0/target").asText())
                .readOnlyRoot(service.path("read_only").asBoolean())
                .memoryLimit(Long.parseLong(service.path("mem_limit").asText()));
    }

    /** The command that all three nodes share. Compose renders a literal dollar sign as two. */
    private static String[] healthCheck(JsonNode services) {
        List<String> test = words(services.at("/a/healthcheck/test"));
        assertThat(NODES).allMatch(name -> test.equals(words(services.path(name).at("/healthcheck/test"))));
        assertThat(test).startsWith("CMD");
        return test.stream().skip(1).map(word -> word.replace("$$", "$")).toArray(String[]::new);
    }

    private static Map<String, String> environment(JsonNode service) {
        Map<String, String> env = new HashMap<>();
        service.path("environment")
                .properties()
                .forEach(variable ->
                        env.put(variable.getKey(), variable.getValue().asText()));
        return env;
    }

    private static List<String> words(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    private static String password(String url) {
        return URI.create(url).getUserInfo().replaceFirst(".*:", "");
    }
}
