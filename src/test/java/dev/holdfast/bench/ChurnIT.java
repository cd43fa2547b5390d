package dev.holdfast.bench;

import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@link ChurnBench} in small. */
@Tag("slow")
class ChurnIT {
    @Test
    void shortLivedRepositoriesLeaveNothingBehind() {
        try (Churn churn = new Churn(false)) {
            Map<String, Long> before = churn.run(16);

            Churn.compare(before, churn.run(32));
        }
    }
}
