package dev.holdfast.app.operations;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Tool;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.openshift.api.model.monitoring.v1.PrometheusRule;
import io.fabric8.openshift.api.model.monitoring.v1.ServiceMonitor;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Rendered manifests, read into Kubernetes's model classes. An unknown kind, version or field fails. */
public record Manifests(List<HasMetadata> objects) {
    static final ObjectMapper YAML = YAMLMapper.builder()
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
            .annotationIntrospector(new NoSpareFields())
            .build();

    private static final List<Class<? extends HasMetadata>> KINDS = List.of(
            ConfigMap.class,
            Deployment.class,
            Namespace.class,
            NetworkPolicy.class,
            PodDisruptionBudget.class,
            PrometheusRule.class,
            Service.class,
            ServiceMonitor.class,
            StatefulSet.class);
    private static final Pattern REFERENCE = Pattern.compile("\\$\\((\\w+)\\)");

    /** The model classes would collect unknown fields in a map. */
    private static final class NoSpareFields extends JacksonAnnotationIntrospector {
        @Override
        public Boolean hasAnySetter(Annotated member) {
            return false;
        }
    }

    public static Manifests render(String directory) throws IOException, InterruptedException {
        return parse(Tool.KUBECTL.run("kustomize", "k8s/" + directory));
    }

    static Manifests parse(String yaml) throws IOException {
        List<HasMetadata> objects = new ArrayList<>();
        for (JsonNode document :
                YAML.readerFor(JsonNode.class).<JsonNode>readValues(yaml).readAll()) {
            String type = document.path("apiVersion").asText() + " "
                    + document.path("kind").asText();
            objects.add(YAML.treeToValue(
                    document,
                    KINDS.stream()
                            .filter(kind ->
                                    type.equals(HasMetadata.getApiVersion(kind) + " " + HasMetadata.getKind(kind)))
                            .findFirst()
                            .orElseThrow(() -> new IOException("Unknown kind " + type))));
        }
        return new Manifests(objects);
    }

    <T extends HasMetadata> List<T> all(Class<T> kind) {
        return objects.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    <T extends HasMetadata> T named(Class<T> kind, String name) {
        return all(kind).stream()
                .filter(object -> object.getMetadata().getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("There is no " + kind.getSimpleName() + " " + name));
    }

    List<PodSpec> pods() {
        return Stream.concat(
                        all(StatefulSet.class).stream()
                                .map(set -> set.getSpec().getTemplate().getSpec()),
                        all(Deployment.class).stream()
                                .map(set -> set.getSpec().getTemplate().getSpec()))
                .toList();
    }

    public PodSpec pod() {
        return named(StatefulSet.class, "holdfast").getSpec().getTemplate().getSpec();
    }

    public Container container() {
        return pod().getContainers().get(0);
    }

    /** A node's environment as the kubelet builds it: in order, so that a variable can name only earlier ones. */
    Map<String, String> environment(Map<String, String> fields, Map<String, String> secret) {
        Map<String, String> env = new HashMap<>();
        container()
                .getEnvFrom()
                .forEach(source -> env.putAll(
                        named(ConfigMap.class, source.getConfigMapRef().getName())
                                .getData()));
        for (EnvVar variable : container().getEnv()) {
            String value;
            if (variable.getValueFrom() == null) {
                value = REFERENCE
                        .matcher(variable.getValue())
                        .replaceAll(
                                name -> Matcher.quoteReplacement(requireNonNull(env.get(name.group(1)), name.group())));
            } else if (variable.getValueFrom().getFieldRef() != null) {
                value = fields.get(variable.getValueFrom().getFieldRef().getFieldPath());
            } else {
                assertThat(variable.getValue()).isNull();
                value = secret.get(variable.getValueFrom().getSecretKeyRef().getKey());
            }
            env.put(variable.getName(), requireNonNull(value, variable.getName()));
        }
        return env;
    }

    /** Waits until the node passes its startup, readiness and liveness probes. */
    public void awaitProbes(Node node) {
        Container container = container();
        for (Probe probe :
                List.of(container.getStartupProbe(), container.getReadinessProbe(), container.getLivenessProbe())) {
            assertThat(probe.getHttpGet().getPort().getStrVal()).isEqualTo("management");
            await().atMost(Duration.ofMinutes(3))
                    .untilAsserted(() ->
                            node.management().get(probe.getHttpGet().getPath()).statusCode(200));
        }
    }

    /** The number of the node's port with this name. */
    int port(String name) {
        return container().getPorts().stream()
                .filter(port -> port.getName().equals(name))
                .findFirst()
                .orElseThrow()
                .getContainerPort();
    }
}
