package dev.holdfast.app.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import dev.holdfast.harness.Node;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Gives each test a tab of its own, and finds things in it as a screen reader would: by role and name. A test fails if
 * the console asks another origin for anything, breaks its own policy, throws, or makes a call that is forbidden to it.
 */
abstract class InBrowser {
    private static final int MOST_TAB_STOPS = 80;

    final List<String> faults = new ArrayList<>();
    Page page;
    Node node;

    @BeforeEach
    void openTab() {
        BrowserContext context = Chromium.browser()
                .newContext(
                        new Browser.NewContextOptions().setPermissions(List.of("clipboard-read", "clipboard-write")));
        context.setDefaultTimeout(Chromium.PATIENCE_MS);
        node = Installation.NODE;
        page = context.newPage();
        page.onPageError(faults::add);
        page.onRequest(request -> noteIf(!request.url().startsWith(node.url() + "/"), request.url()));
        page.onResponse(response -> noteIf(response.status() == 403, "Forbidden: " + response.url()));
        page.onConsoleMessage(message -> noteIf(message.text().contains("Content Security Policy"), message.text()));
    }

    @AfterEach
    void closeTab() {
        if (page != null) {
            page.context().close();
        }
        assertThat(faults).isEmpty();
    }

    /** Opens a view as the admin. */
    void open(String route) {
        open(route, node.token());
    }

    void open(String route, String token) {
        page.navigate(node.url() + "/#" + route);
        page.getByLabel("Token").fill(token);
        page.keyboard().press("Enter");
        button("Sign out").waitFor();
    }

    void go(String route) {
        page.navigate(node.url() + "/#" + route);
    }

    /** The console loads its view again when its tab comes back into sight, which spares a test the interval. */
    void refresh() {
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
    }

    Locator role(AriaRole role, String name) {
        return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
    }

    Locator button(String name) {
        return role(AriaRole.BUTTON, name);
    }

    Locator link(String name) {
        return role(AriaRole.LINK, name);
    }

    Locator region(String name) {
        return role(AriaRole.REGION, name);
    }

    Locator title() {
        return page.locator("h1");
    }

    Locator status() {
        return page.getByRole(AriaRole.STATUS);
    }

    Locator dialog() {
        return page.getByRole(AriaRole.DIALOG);
    }

    void confirm(String name) {
        dialog().getByRole(AriaRole.BUTTON, new Locator.GetByRoleOptions().setName(name))
                .click();
    }

    /** Presses Tab, or Shift and Tab, until the control has the focus, and shows it. */
    void tabTo(Locator control) {
        String key = (String) control.evaluate("""
                control => control.compareDocumentPosition(document.activeElement) === Node.DOCUMENT_POSITION_FOLLOWING
                  ? 'Shift+Tab' : 'Tab'""");
        for (int stop = 0; !(Boolean) control.evaluate("control => control === document.activeElement"); stop++) {
            assertThat(stop).as("presses of Tab").isLessThan(MOST_TAB_STOPS);
            page.keyboard().press(key);
        }
        assertThat(control.evaluate("control => getComputedStyle(control).outlineStyle"))
                .isEqualTo("solid");
    }

    void enter(Locator control) {
        tabTo(control);
        page.keyboard().press("Enter");
    }

    private void noteIf(boolean wrong, String fault) {
        if (wrong) {
            faults.add(fault);
        }
    }
}
