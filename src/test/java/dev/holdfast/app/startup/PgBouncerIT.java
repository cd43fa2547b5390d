package dev.holdfast.app.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.harness.BranchWriter;
import dev.holdfast.harness.Health;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.PgBouncer;
import dev.holdfast.harness.Stores;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Secret;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real PgBouncer with its default settings, and one database for each of its modes. */
@Tag("slow")
class PgBouncerIT {
    private static Stores stores;
    private static PgBouncer pooler;

    @BeforeAll
    static void start() throws IOException {
        stores = Stores.fresh();
        pooler = new PgBouncer(stores.databaseUrl());
        pooler.start();
    }

    @AfterAll
    static void stop() {
        pooler.close();
    }

    @Test
    void sessionModeWorks() {
        try (Node node = Node.on(stores)
                .env("HOLDFAST_DATABASE_URL", pooler.url("session"))
                .start()) {
            BranchWriter writer = BranchWriter.on(node);
            writer.write().expect(200);
            writer.repo().pin("review/1", writer.sha()).statusCode(200);
            assertThat(writer.repo().canFetch(writer.sha())).isTrue();
            Health.awaitUp(node);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"transaction", "statement"})
    void theOtherModesAreRefusedByName(String mode) {
        assertThatThrownBy(() -> PostgresCheck.run(new Secret(pooler.url(mode))))
                .isInstanceOf(BadSetting.class)
                .hasMessageContainingAll("HOLDFAST_DATABASE_URL", mode, "pool_mode = session");
    }
}
