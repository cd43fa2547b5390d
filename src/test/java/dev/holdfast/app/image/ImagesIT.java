package dev.holdfast.app.image;

import static dev.holdfast.app.image.NodeContainer.JVM_IMAGE;
import static dev.holdfast.app.image.NodeContainer.NATIVE_IMAGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.app.operations.ManifestStores;
import dev.holdfast.app.operations.Manifests;
import dev.holdfast.app.startup.Walkthrough;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs both images with the mounts, the memory limit, the read-only root file system and the probes that the manifests give a pod. */
@Tag("slow")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@EnabledIfSystemProperty(named = NATIVE_IMAGE, matches = ".+", disabledReason = "Needs the images: bin/test-images")
class ImagesIT {
    @ParameterizedTest
    @ValueSource(strings = {"base", "overlays/trial", "overlays/production"})
    void threeNativeNodesWithTheManifestsSettingsPassTheWalkthrough(String flavour) throws Exception {
        Manifests manifests = Manifests.render(flavour);
        try (ManifestStores stores = new ManifestStores();
                Deployment deployment = probedBy(manifests)) {
            for (int i = 0; i < 3; i++) {
                NodeContainer pod = deployment.add(NATIVE_IMAGE);
                pod.env(stores.environment(manifests, "holdfast-" + i, pod.node()));
                confine(pod, manifests);
                for (VolumeMount mount : manifests.container().getVolumeMounts()) {
                    Optional<Volume> volume = volumeOf(mount, manifests);
                    if (volume.isEmpty()) {
                        pod.claimedVolume(
                                mount.getMountPath(),
                                manifests.pod().getSecurityContext().getFsGroup());
                    } else if (volume.get().getConfigMap() != null) {
                        pod.mount(Mount.readOnly(mount.getMountPath(), stores.authorities()));
                    }
                }
            }
            deployment.start();

            try (Walkthrough shell = deployment.walkthrough()) {
                deployment.follow(shell);
            }
            assertServesItsPages(deployment.nodes().get(0));
            assertThat(deployment.nodes())
                    .allSatisfy(node -> assertThat(node.log()).startsWith("{"));
        }
    }

    @Test
    void oneJvmNodeWithNoSettingsPassesTheWalkthroughAndSurvivesTheDeathOfItsContainer() throws Exception {
        Manifests manifests = Manifests.render("base");
        try (Deployment deployment = probedBy(manifests)) {
            NodeContainer container = deployment.add(JVM_IMAGE).namedVolume("/var/lib/holdfast");
            confine(container, manifests);
            deployment.start();
            Node node = container.node();
            Path databaseLog = node.dataDir().resolve("stores/postgresql/log");

            try (Walkthrough shell = deployment.walkthrough()) {
                deployment.follow(shell);
                assertThat(Files.readString(databaseLog))
                        .contains("database system is shut down")
                        .doesNotContain("automatic recovery");

                container.kill();
                manifests.awaitProbes(node.start());

                assertThat(Files.readString(databaseLog)).contains("automatic recovery");
                shell.assertOnlyThePinnedCommitIsLeft();
            }
            assertServesItsPages(node);
        }
    }

    @Test
    void theNativeImageNamesTheStoresThatItNeeds() {
        try (NodeContainer container = new NodeContainer(NATIVE_IMAGE)) {
            Node node = container.readOnlyRoot(true).launch().node();

            assertThat(node.awaitExit()).isEqualTo(2);
            assertThat(node.log()).hasLineCount(1).contains("HOLDFAST_DATABASE_URL", "HOLDFAST_REDIS_URL");
        }
    }

    private static Deployment probedBy(Manifests manifests) {
        return new Deployment(container -> manifests.awaitProbes(container.node()));
    }

    /** Gives the container the pod's root file system, memory limit and empty directories. */
    private static void confine(NodeContainer container, Manifests manifests) {
        Container pod = manifests.container();
        container
                .readOnlyRoot(pod.getSecurityContext().getReadOnlyRootFilesystem())
                .memoryLimit(bytes(pod.getResources().getLimits().get("memory")));
        for (VolumeMount mount : pod.getVolumeMounts()) {
            volumeOf(mount, manifests)
                    .map(Volume::getEmptyDir)
                    .ifPresent(empty -> container.mount(
                            Mount.temporary(mount.getMountPath(), "size=" + bytes(empty.getSizeLimit()))));
        }
    }

    /** Empty for the mount of the StatefulSet's volume claim, which the pod's volumes do not list. */
    private static Optional<Volume> volumeOf(VolumeMount mount, Manifests manifests) {
        return manifests.pod().getVolumes().stream()
                .filter(volume -> volume.getName().equals(mount.getName()))
                .findFirst();
    }

    private static long bytes(Quantity quantity) {
        return Quantity.getAmountInBytes(quantity).longValueExact();
    }

    /** The README also names these two. Their files are unpacked below {@code /tmp}. */
    private static void assertServesItsPages(Node node) {
        Api pages = new Api(node.url(), null);
        pages.get("/").statusCode(200).body(containsString("Holdfast"));
        pages.get("/q/swagger-ui/").statusCode(200).body(containsString("swagger-ui"));
        pages.get("/q/swagger-ui/swagger-ui-bundle.js").statusCode(200);
    }
}
