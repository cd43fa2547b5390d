package dev.holdfast.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.Advance;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import java.util.List;
import org.junit.jupiter.api.Test;

class RefBacklogTest {
    private static final RepositoryId ID = new RepositoryId(1);

    private final RefBacklog backlog = new RefBacklog();

    @Test
    void stepsThatArriveOutOfOrderAreJoinedInOrder() {
        assertThat(add(3)).isTrue();
        assertThat(add(1)).isFalse();
        assertThat(backlog.between(version(0), target(3))).isEmpty();

        add(2);

        assertThat(backlog.between(version(0), target(3))).contains(List.of(pin(1), pin(2), pin(3)));
        assertThat(backlog.between(version(1), target(2))).contains(List.of(pin(2)));
        assertThat(backlog.between(version(1), target(4))).isEmpty();
        assertThat(backlog.between(version(3), target(2))).isEmpty();
    }

    @Test
    void aGenerationThatWasIssuedAgainAfterARestoreIsAnotherVersion() {
        add(1);
        add(2);

        assertThat(backlog.between(new Version(1, 99), target(2))).isEmpty();
        assertThat(backlog.between(version(0), target(2).at(new Version(2, 99))))
                .isEmpty();
    }

    @Test
    void whatArrivesDuringAWriteStaysForTheNext() {
        add(1);
        ReplicaTarget beingWritten = backlog.end(ID).orElseThrow();
        add(2);

        assertThat(backlog.dropThrough(beingWritten)).isTrue();
        assertThat(backlog.end(ID)).contains(target(2));
        assertThat(backlog.dropThrough(target(2))).isFalse();
        assertThat(backlog.isEmpty()).isTrue();
        assertThat(add(3)).isTrue();
    }

    private boolean add(int generation) {
        return backlog.add(new Advance(version(generation - 1), List.of(pin(generation))), target(generation));
    }

    private static RefChange pin(int generation) {
        Sha sha = new Sha("%040x".formatted(generation));
        return new RefChange(RefName.keepAround(sha), null, sha);
    }

    private static Version version(int generation) {
        return new Version(generation, -generation);
    }

    private static ReplicaTarget target(int generation) {
        return new ReplicaTarget(ID, 0, "path", version(generation), "main");
    }
}
