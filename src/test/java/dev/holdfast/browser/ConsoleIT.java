package dev.holdfast.browser;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestClassOrder;

/**
 * All the tests that need a browser. They are nested in one class so that one JVM runs them: the two nodes, Playwright and Chromium then
 * start once, which costs more than most of the tests.
 */
@Tag("slow")
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class ConsoleIT {
    @AfterAll
    static void stop() {
        InBrowser.stopIfStarted();
    }

    /** These come first, because the others stop the second node. */
    @Nested
    @Order(1)
    class TwoNodes extends TwoNodePages {}

    @Nested
    class Access extends AccessPages {}

    @Nested
    class Administration extends AdministrationPages {}

    @Nested
    class History extends HistoryPages {}

    @Nested
    class Operations extends OperationsPages {}

    @Nested
    class Repositories extends RepositoryPages {}
}
