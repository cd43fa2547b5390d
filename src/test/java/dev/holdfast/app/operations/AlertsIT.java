package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the alerts, the dashboard and docs/monitoring.md to the metrics that a node really has. */
@Tag("slow")
class AlertsIT {
    private static final Path ALERTS = Path.of("k8s/monitoring/alerts.yaml");
    private static final Path DASHBOARD = Path.of("k8s/monitoring/dashboard.json");
    private static final Path MANUAL = Path.of("docs/monitoring.md");

    /** Every series is selected by its job, so a metric's name is whatever comes before a brace. */
    private static final Pattern SELECTOR = Pattern.compile("(\\w+)\\{job=\"holdfast\"([^}]*)}");

    private static final Pattern EQUALITY = Pattern.compile("\\w+=\"[^\"]*\"");

    @Test
    void everySeriesThatAnAlertOrPanelSelectsExistsOnANodeThatHasDoneNothing() throws IOException {
        List<String> queries = queries();
        assertThat(queries)
                .allMatch(query -> SELECTOR.matcher(query).find())
                .noneMatch(query -> SELECTOR.matcher(query).replaceAll("").matches("(?s).*(holdfast_|\\{).*"));
        try (Node node = Node.on(Stores.fresh()).start()) {
            await().untilAsserted(() -> {
                List<String> series = scrape(node);
                assertThat(queries.stream()
                                .flatMap(query -> SELECTOR.matcher(query).results())
                                .filter(selector -> !selector.group(1).equals("up")
                                        && !exists(selector.group(1), selector.group(2), series))
                                .map(selector -> selector.group()))
                        .isEmpty();
            });
            String manual = Files.readString(MANUAL);
            assertThat(scrape(node).stream()
                            .filter(line -> line.startsWith("# TYPE holdfast_"))
                            .map(line -> line.split(" ", -1)[2]
                                    .replaceFirst("^holdfast_", "")
                                    .replaceFirst("_max$", ""))
                            .filter(name -> !name.startsWith("migration_") && !manual.contains("`" + name + "`")))
                    .as("metrics that " + MANUAL + " does not list")
                    .isEmpty();
        }
    }

    @Test
    void eachAlertHasARunbookEntryAndEachEntryAnAlert() throws IOException {
        JsonNode rules = Manifests.YAML.readTree(ALERTS.toFile());
        assertThat(Files.readAllLines(MANUAL).stream()
                        .filter(line -> line.startsWith("### Holdfast"))
                        .map(line -> line.substring(4)))
                .containsExactlyElementsOf(rules.findValuesAsText("alert"));
        for (JsonNode rule : rules.findParents("alert")) {
            assertThat(rule.at("/annotations/runbook").asText())
                    .isEqualTo(MANUAL + "#" + rule.get("alert").asText().toLowerCase(Locale.ROOT));
        }
    }

    @Test
    void promtoolAcceptsEveryQueryAndTheAlertsFireWhenTheyShould(@TempDir Path directory) throws Exception {
        Path rules = directory.resolve("rules.yaml");
        Manifests.YAML.writeValue(
                rules.toFile(), Manifests.YAML.readTree(ALERTS.toFile()).get("spec"));
        Path panels = directory.resolve("panels.yaml");
        List<String> queries = queries();
        List<Map<String, String>> records = IntStream.range(0, queries.size())
                .mapToObj(i ->
                        Map.of("record", "query_" + i, "expr", queries.get(i).replace("$__rate_interval", "1m")))
                .toList();
        Manifests.YAML.writeValue(
                panels.toFile(), Map.of("groups", List.of(Map.of("name", "panels", "rules", records))));
        Path cases = Files.copy(Path.of("src/test/resources/alerts/cases.yaml"), directory.resolve("cases.yaml"));

        assertThat(Tool.PROMTOOL.run("check", "rules", rules.toString(), panels.toString()))
                .contains("SUCCESS");
        assertThat(Tool.PROMTOOL.run("test", "rules", cases.toString())).contains("SUCCESS");
    }

    private static List<String> queries() throws IOException {
        List<String> queries =
                new ArrayList<>(Manifests.YAML.readTree(ALERTS.toFile()).findValuesAsText("expr"));
        queries.addAll(new ObjectMapper().readTree(DASHBOARD.toFile()).findValuesAsText("expr"));
        return queries;
    }

    private static boolean exists(String metric, String matchers, List<String> series) {
        return series.stream()
                .filter(line -> line.startsWith(metric + "{") || line.startsWith(metric + " "))
                .anyMatch(line -> EQUALITY.matcher(matchers).results().allMatch(label -> line.contains(label.group())));
    }

    private static List<String> scrape(Node node) {
        return node.management()
                .request()
                .accept("text/plain")
                .get("/q/metrics")
                .asString()
                .lines()
                .toList();
    }
}
