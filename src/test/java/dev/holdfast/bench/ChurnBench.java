package dev.holdfast.bench;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Whether {@code -Drepositories} short-lived repositories leave memory, open files, tables and the disk where they began. */
class ChurnBench {
    private static final int REPOSITORIES = Integer.getInteger("repositories", 100_000);

    @Test
    @Timeout(value = 4, unit = TimeUnit.HOURS)
    void nothingGrows() {
        try (Churn churn = new Churn(true)) {
            Map<String, Long> before = churn.run(Math.min(2000, REPOSITORIES / 3));

            Churn.compare(before, churn.run(REPOSITORIES));
        }
    }
}
