package dev.holdfast.harness;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Nodes that the test classes of one package share. An idle node still costs a few percent of a core, so each runs only while its
 * package's classes do. JUnit applies this to every class.
 */
public final class PackageNodes implements BeforeAllCallback {
    private static final Map<Node, String> packages = new ConcurrentHashMap<>();

    /** Starts a node for the package of this class. */
    public static Node startFor(Class<?> member, Node node) {
        packages.put(node, member.getPackageName());
        return node.start();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        packages.forEach((node, name) -> {
            boolean needed = context.getRequiredTestClass().getPackageName().startsWith(name);
            if (needed && !node.isRunning()) {
                node.start();
            } else if (!needed && node.isRunning()) {
                node.kill();
            }
        });
    }
}
