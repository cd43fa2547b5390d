package dev.holdfast.feature.imports;

import static dev.holdfast.platform.async.Unis.just;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.errors.Cause;
import io.smallrye.mutiny.Uni;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import org.junit.jupiter.api.Test;

class ImportProgressTest {
    private Uni<Boolean> answer = just(true);
    private final ByteArrayOutputStream sent = new ByteArrayOutputStream();
    private final ImportProgress progress = new ImportProgress(now -> answer, new BufferedOutputStream(sent));

    @Test
    void eachReportKeepsTheTransferAliveAndOnlyALostClaimEndsTheRun() {
        progress.begin("listing");
        answer = Cause.UNAVAILABLE.because("PostgreSQL is away.").uni();
        progress.begin("receiving");
        assertThat(sent.toString(UTF_8)).isEqualTo("  ");

        answer = just(false);
        assertThatThrownBy(progress::beginStoring).hasMessageContaining("lost its claim");
    }
}
