package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.hasItem;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.openshift.api.model.monitoring.v1.ServiceMonitor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class KubernetesIT {
    private static final List<String> FLAVOURS = List.of("base", "overlays/trial", "overlays/production");

    @TempDir
    Path root;

    @Test
    void validationRefusesAMisspeltFieldAndAnOldVersion() throws IOException {
        String yaml = Files.readString(Path.of("k8s/base/statefulset.yaml"));
        assertThat(Manifests.parse(yaml).objects()).hasSize(1);
        assertThatThrownBy(() -> Manifests.parse(yaml.replace("readOnlyRootFilesystem", "readOnlyRootFileSystem")))
                .hasMessageContaining("readOnlyRootFileSystem");
        assertThatThrownBy(() -> Manifests.parse(yaml.replace("apps/v1", "apps/v1beta2")))
                .hasMessageContaining("Unknown kind");
    }

    @ParameterizedTest
    @ValueSource(strings = {"base", "overlays/trial", "overlays/production"})
    void everyPodIsRestrictedAndEverySelectorFindsTheNodes(String flavour) throws Exception {
        Manifests manifests = Manifests.render(flavour);
        manifests.pods().forEach(KubernetesIT::assertRestricted);

        StatefulSet set = manifests.named(StatefulSet.class, "holdfast");
        Map<String, String> labels = set.getSpec().getTemplate().getMetadata().getLabels();
        Service headless = manifests.named(Service.class, set.getSpec().getServiceName());
        assertThat(set.getSpec().getReplicas()).isEqualTo(3);
        assertThat(headless.getSpec().getClusterIP()).isEqualTo("None");
        assertThat(List.of(
                        set.getSpec().getSelector().getMatchLabels(),
                        headless.getSpec().getSelector(),
                        manifests.named(Service.class, "holdfast").getSpec().getSelector(),
                        manifests
                                .named(PodDisruptionBudget.class, "holdfast")
                                .getSpec()
                                .getSelector()
                                .getMatchLabels(),
                        manifests
                                .named(NetworkPolicy.class, "holdfast")
                                .getSpec()
                                .getPodSelector()
                                .getMatchLabels()))
                .containsOnly(labels);
        assertThat(manifests.pod().getTopologySpreadConstraints())
                .extracting(spread -> spread.getLabelSelector().getMatchLabels())
                .containsExactly(labels, labels);
        assertThat(manifests.pod().getTopologySpreadConstraints())
                .allMatch(spread -> "Honor".equals(spread.getNodeTaintsPolicy()));
        for (Service service : List.of(headless, manifests.named(Service.class, "holdfast"))) {
            service.getSpec()
                    .getPorts()
                    .forEach(port -> assertThat(
                                    manifests.port(port.getTargetPort().getStrVal()))
                            .isEqualTo(port.getPort()));
        }
        for (ServiceMonitor monitor : manifests.all(ServiceMonitor.class)) {
            assertThat(headless.getMetadata().getLabels())
                    .containsAllEntriesOf(monitor.getSpec().getSelector().getMatchLabels());
            assertThat(headless.getSpec().getPorts())
                    .anyMatch(port -> port.getName()
                            .equals(monitor.getSpec().getEndpoints().get(0).getPort()));
        }
    }

    /** One pod of each flavour. Only addresses, ports and the root of the file system differ from what was rendered. */
    @Test
    void nodesStartedFromTheRenderedEnvironmentsFormAClusterAndPassTheirProbes() throws Exception {
        List<Manifests> flavours = new ArrayList<>();
        for (String flavour : FLAVOURS) {
            flavours.add(Manifests.render(flavour));
        }
        List<Node> nodes = new ArrayList<>();
        try (ManifestStores stores = new ManifestStores()) {
            try {
                for (Manifests manifests : flavours) {
                    nodes.add(pod(manifests, "holdfast-" + nodes.size(), stores).launch());
                }
                for (int i = 0; i < nodes.size(); i++) {
                    assertProbesPass(flavours.get(i), nodes.get(i).awaitStarted());
                }
                Repo repo = Repo.create(nodes.get(0));
                String sha = repo.via(nodes.get(1)).pushCommits("main", 1).get(0);
                repo.via(nodes.get(2)).pin("review/1", sha).statusCode(200);
                await().untilAsserted(() ->
                        nodes.forEach(node -> node.management().get("/q/health").statusCode(200)));
                assertThat(nodes)
                        .allSatisfy(
                                node -> assertThat(repo.via(node).directory()).isDirectory());
            } finally {
                nodes.forEach(Node::close);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"Containerfile", "Containerfile.jvm"})
    void aContainerfileCopiesWhatTheBuildMakesAndRunsAsTheManifestsUser(String file) throws IOException {
        List<String> lines = Files.readAllLines(Path.of(file));
        PodSpec pod = Manifests.parse(Files.readString(Path.of("k8s/base/statefulset.yaml")))
                .pod();
        assertThat(lines)
                .contains("USER " + pod.getSecurityContext().getRunAsUser() + ":"
                        + pod.getSecurityContext().getRunAsGroup());
        assertThat(lines).contains("FROM ${BASE_IMAGE}").anyMatch(line -> line.matches("ARG BASE_IMAGE=\\S+"));
        Map<String, String> env = new HashMap<>();
        for (String line : lines) {
            String[] words = line.replaceFirst(" --chmod=\\d+", "").split("[ =]", 3);
            if (words[0].equals("ENV")) {
                env.put(words[1], words[2]);
            } else if (words[0].equals("COPY")) {
                assertThat(Files.readAllLines(Path.of(".dockerignore"))).contains("!" + words[1]);
                if (Node.isNative() == file.equals("Containerfile")) {
                    Path source = Path.of(words[1]);
                    assertThat(source.getParent()).isDirectoryContaining("glob:" + source);
                }
            }
        }
        Environment settings = new Environment(env);
        assertThat(OperatorSettings.from(settings).dataDir().toString()).startsWith("/var/lib/holdfast/");
        assertThat(settings.unknown()).isEmpty();
    }

    /** A node as a plain process, with directories of this machine in place of its volumes. */
    private Node pod(Manifests manifests, String name, ManifestStores stores) {
        Node node = Node.standalone();
        Map<String, String> env = stores.environment(manifests, name, node);
        for (VolumeMount mount : manifests.container().getVolumeMounts()) {
            if (!mount.getName().equals("tmp")) {
                Path here = mount.getName().equals("data") ? root.resolve(name) : stores.authorities();
                env.replaceAll((variable, value) -> value.replace(mount.getMountPath() + "/", here + "/"));
            }
        }
        assertThat(env.get("HOLDFAST_DATA_DIR")).startsWith(root.toString());
        return node.env(env);
    }

    private static void assertProbesPass(Manifests manifests, Node node) {
        manifests.awaitProbes(node);
        node.management()
                .get(manifests.container().getStartupProbe().getHttpGet().getPath())
                .body("checks.name", hasItem("caught_up"));
        manifests
                .all(ServiceMonitor.class)
                .forEach(monitor -> node.management()
                        .get(monitor.getSpec().getEndpoints().get(0).getPath())
                        .statusCode(200));
        assertThat(node.log()).doesNotContain("is not a setting").startsWith("{");
    }

    private static void assertRestricted(PodSpec pod) {
        assertThat(pod.getSecurityContext().getRunAsNonRoot()).isTrue();
        assertThat(pod.getSecurityContext().getSeccompProfile().getType()).isEqualTo("RuntimeDefault");
        assertThat(pod.getVolumes()).allMatch(volume -> volume.getEmptyDir() != null || volume.getConfigMap() != null);
        for (Container container : pod.getContainers()) {
            assertThat(container.getSecurityContext().getAllowPrivilegeEscalation())
                    .isFalse();
            assertThat(container.getSecurityContext().getReadOnlyRootFilesystem())
                    .isTrue();
            assertThat(container.getSecurityContext().getCapabilities().getDrop())
                    .containsExactly("ALL");
            assertThat(container.getResources().getRequests()).containsKeys("cpu", "memory");
            assertThat(container.getResources().getLimits()).containsKeys("cpu", "memory");
            assertThat(container.getEnv())
                    .filteredOn(variable -> variable.getName().matches(".*(PASSWORD|TOKEN|SECRET)"))
                    .isNotEmpty()
                    .allMatch(variable -> variable.getValueFrom().getSecretKeyRef() != null);
        }
    }
}
