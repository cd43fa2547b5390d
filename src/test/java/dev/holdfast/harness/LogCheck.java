package dev.holdfast.harness;

import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Fails a test during which a node logged a blocked thread or an unexpected failure, and points a test that failed to
 * the nodes' logs. JUnit applies it to every test.
 */
public final class LogCheck implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    private static volatile String testClass = "node";

    static String testClass() {
        return testClass;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        testClass = context.getRequiredTestClass().getSimpleName();
        Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
        Awaitility.setDefaultPollDelay(Duration.ZERO);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        check(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        check(context);
    }

    private static void check(ExtensionContext context) {
        List<NodeLog> logs = NodeLog.all().stream().filter(NodeLog::hasGrown).toList();
        if (context.getExecutionException().isPresent()) {
            System.err.println(context.getDisplayName() + " failed. Nodes' logs are in target/node-logs.");
            logs.forEach(log -> System.err.println("--- The end of " + log + ":\n" + log.tail()));
        }
        List<String> faults =
                logs.stream().flatMap(log -> log.newFault().stream()).toList();
        if (!faults.isEmpty()) {
            throw new AssertionError("A node logged a fault, in " + String.join("\n\n", faults));
        }
    }
}
