package dev.holdfast.store.nodes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import java.net.URI;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class JoinCheckTest {
    private static final URI URL = URI.create("http://127.0.0.1:1");
    private static final UUID DISK = UUID.randomUUID();
    private static final UUID OTHER_DISK = UUID.randomUUID();
    private static final Settings.Node SELF = new Settings.Node(
            "a", "default", 3, 512, new Settings.Cluster(URL, new Secret("secret"), null, Duration.ofMinutes(10)));

    @Test
    void aNewNodeJoinsAndOneWithItsOwnDiskReturnsAtOnce() {
        assertThat(admit(running("b", OTHER_DISK))).isEqualTo(new JoinCheck.Join());
        assertThat(admit(running("a", DISK))).isEqualTo(new JoinCheck.Join());
    }

    @Test
    void aNameGetsANewDiskOnlyOnceItsNodeIsSilent() {
        assertThat(admit(running("a", OTHER_DISK))).isInstanceOf(JoinCheck.Wait.class);
        assertThat(admit(silent("a", OTHER_DISK))).isEqualTo(new JoinCheck.NewDisk());
    }

    @Test
    void aDiskGetsANewNameOnlyOnceItsNodeIsSilent() {
        assertThat(admit(running("local", DISK))).isInstanceOf(JoinCheck.Wait.class);
        assertThat(admit(silent("local", DISK))).isEqualTo(new JoinCheck.Rename("local"));
    }

    @Test
    void oneNodesDiskCannotTakeAnothersName() {
        assertThatThrownBy(() -> admit(silent("a", OTHER_DISK), silent("b", DISK)))
                .hasMessageContaining("HOLDFAST_NODE_NAME");
    }

    @Test
    void aDiskStaysInItsVirtualStorage() {
        assertThatThrownBy(() -> admit(new Node("a", "archive", URL, DISK, Duration.ZERO, false, false)))
                .hasMessageContaining("HOLDFAST_VIRTUAL_STORAGE");
    }

    @Test
    void aLoneNodeAndAClusterDoNotShareADatabase() {
        Settings.Node lone = new Settings.Node("local", "default", 1, 512, null);

        assertThatThrownBy(() -> JoinCheck.of(lone, DISK, List.of(silent("b", OTHER_DISK)), List.of()))
                .hasMessageContaining("HOLDFAST_NODE_URL");
        assertThat(admit(new Node("local", "default", null, OTHER_DISK, Duration.ZERO, false, false)))
                .isInstanceOf(JoinCheck.Wait.class);
    }

    @Test
    void aNodeWithAnotherSecretJoinsOnlyOnceTheOthersHaveStopped() {
        assertThat(JoinCheck.of(SELF, DISK, List.of(running("b", OTHER_DISK)), List.of("b")))
                .isInstanceOfSatisfying(
                        JoinCheck.Wait.class,
                        wait -> assertThat(wait.refusal()).hasMessageContaining("HOLDFAST_CLUSTER_SECRET"));
        assertThat(JoinCheck.of(SELF, DISK, List.of(running("a", DISK), silent("b", OTHER_DISK)), List.of("a", "b")))
                .isEqualTo(new JoinCheck.Join());
    }

    private static JoinCheck admit(Node... members) {
        return JoinCheck.of(SELF, DISK, List.of(members), List.of());
    }

    private static Node running(String name, UUID disk) {
        return new Node(name, "default", URL, disk, Duration.ZERO, false, false);
    }

    private static Node silent(String name, UUID disk) {
        return new Node(name, "default", URL, disk, Node.UNHEALTHY_AFTER, false, false);
    }
}
