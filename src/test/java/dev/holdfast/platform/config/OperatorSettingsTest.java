package dev.holdfast.platform.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperatorSettingsTest {
    private static final Map<String, String> CLUSTER = Map.of(
            "HOLDFAST_NODE_NAME", "a",
            "HOLDFAST_NODE_URL", "http://a.example:8080/",
            "HOLDFAST_CLUSTER_SECRET", "secret",
            "HOLDFAST_DATABASE_URL", "postgresql://u@db.example/d",
            "HOLDFAST_REDIS_URL", "redis://redis.example");

    @Test
    void theDefaultsAreOneNodeWithItsOwnStores() {
        OperatorSettings defaults = read(Map.of("HOLDFAST_DATABASE_URL", " "));

        assertThat(defaults.databaseUrl()).isEmpty();
        assertThat(defaults.node()).isEqualTo(new Settings.Node("local", "default", 1, 512, null));
        assertThat(defaults.storage())
                .isEqualTo(new Settings.Storage(
                        Duration.ofSeconds(5),
                        256,
                        64,
                        Duration.ofSeconds(20),
                        Duration.ofSeconds(2),
                        128L << 20,
                        16L << 30));
        assertThat(defaults.upkeep())
                .isEqualTo(new Settings.Upkeep(
                        Duration.ofDays(14), Duration.ofDays(1), Duration.ofDays(30), Duration.ofDays(7)));
        assertThat(defaults.retries()).isEqualTo(new Settings.Retries(20, Duration.ofSeconds(1)));
    }

    @Test
    void valuesAreReadAsPeopleTypeThem() {
        OperatorSettings requested = read(Map.of(
                "HOLDFAST_GRACE", " 60 D\r\n",
                "HOLDFAST_REMOVE_AFTER", "0",
                "HOLDFAST_MAX_PACK_SIZE", "2gib",
                "HOLDFAST_MIGRATIONS_DATABASES_OLD_FORGE_URL", "url"));

        assertThat(requested.upkeep().grace()).isEqualTo(Duration.ofDays(60));
        assertThat(requested.upkeep().history()).isEqualTo(Duration.ofDays(60));
        assertThat(requested.upkeep().removeAfter()).isZero();
        assertThat(requested.storage().maxPackBytes()).isEqualTo(2L << 30);
        assertThat(requested.migrationDatabases()).containsOnlyKeys("old_forge");
    }

    @Test
    void aClusterKeepsThreeReplicas() {
        assertThat(read(CLUSTER).node().replicationFactor()).isEqualTo(3);
        assertThat(read(CLUSTER).node().cluster().url()).hasToString("http://a.example:8080");
    }

    @ParameterizedTest
    @CsvSource({
        "HOLDFAST_GRACE, 14",
        "HOLDFAST_GRACE, -1d",
        "HOLDFAST_GRACE, 999999999999999999d",
        "HOLDFAST_HISTORY, 1d",
        "HOLDFAST_STORAGE_TIMEOUT, 0s",
        "HOLDFAST_STORAGE_MAX_CALLS, many",
        "HOLDFAST_MIN_FREE_SPACE, lots",
        "HOLDFAST_REPLICATION_FACTOR, 0",
        "HOLDFAST_NODE_NAME, a/b",
        "HOLDFAST_NODE_NAME, ''",
        "HOLDFAST_NODE_URL, a.example:8080",
        "HOLDFAST_NODE_URL, ''",
        "HOLDFAST_CLUSTER_SECRET, ''",
        "HOLDFAST_DATABASE_URL, ''",
        "HOLDFAST_REDIS_URL, ''",
        "HOLDFAST_CLUSTER_CA_FILE, /no/such/file",
        "HOLDFAST_ADMIN_TOKEN, two words"
    })
    void aBadSettingIsRefusedByName(String name, String value) {
        Map<String, String> variables = new HashMap<>(CLUSTER);
        variables.put(name, value);

        assertThatThrownBy(() -> read(variables)).isInstanceOf(BadSetting.class).hasMessageStartingWith(name + " must");
    }

    @Test
    void theManualDescribesEverySettingAndNoOther() throws IOException {
        Environment env = new Environment(Pattern.compile("HOLDFAST_[A-Z_]+(?![A-Z_<])")
                .matcher(Files.readString(Path.of("docs/settings.md")))
                .results()
                .map(match -> match.group())
                .distinct()
                .collect(Collectors.toMap(name -> name, name -> "")));

        OperatorSettings.from(env);

        assertThat(env.unknown()).isEmpty();
        assertThat(env.names()).containsAll(env.asked());
    }

    private static OperatorSettings read(Map<String, String> variables) {
        return OperatorSettings.from(new Environment(variables));
    }
}
