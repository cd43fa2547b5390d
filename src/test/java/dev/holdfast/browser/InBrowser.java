package dev.holdfast.browser;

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
 * Finds things in the console as a screen reader would: by role and name. A test fails if the console asks another origin for anything,
 * breaks its own policy, throws, or makes a call that is forbidden to it. A new tab is costly, so the tests share one, and each begins
 * signed out.
 */
abstract class InBrowser {
    private static final int MOST_TAB_STOPS = 80;

    private static final int WIDTH = 1280;
    private static final int HEIGHT = 720;
    private static final String SIGN_OUT = "import('/console/session.js').then(({session}) => session.end())";

    static final List<String> faults = new ArrayList<>();
    private static Page sharedTab;

    Page page;
    Node node;

    boolean needsSecondNode() {
        return false;
    }

    @BeforeEach
    void takeTab() {
        if (sharedTab == null) {
            sharedTab = newTab();
        }
        page = sharedTab;
        node = Installation.NODE;
        if (!needsSecondNode()) {
            Installation.loseSecondNode();
        }
    }

    @AfterEach
    void leaveTab() {
        if (page != null) {
            page.context().setOffline(false);
            page.setViewportSize(WIDTH, HEIGHT);
            if (page.url().startsWith(node.url())) {
                page.evaluate(SIGN_OUT);
            }
        }
        List<String> found = List.copyOf(faults);
        faults.clear();
        assertThat(found).isEmpty();
    }

    /** Other classes follow in this JVM, and should not share the machine with idle nodes. */
    static void stopIfStarted() {
        if (sharedTab != null) {
            sharedTab.context().close();
            Installation.stop();
        }
    }

    /** For steps that change the tab for good, as installing a clock does. */
    void inOwnTab(Runnable steps) {
        page = newTab();
        try {
            steps.run();
        } finally {
            page.context().close();
            page = sharedTab;
        }
    }

    private static Page newTab() {
        BrowserContext context = Chromium.browser()
                .newContext(new Browser.NewContextOptions()
                        .setViewportSize(WIDTH, HEIGHT)
                        .setPermissions(List.of("clipboard-read", "clipboard-write")));
        context.setDefaultTimeout(Chromium.PATIENCE_MS);
        String origin = Installation.NODE.url() + "/";
        Page tab = context.newPage();
        tab.onPageError(faults::add);
        tab.onRequest(request -> noteIf(!request.url().startsWith(origin), request.url()));
        tab.onResponse(response -> noteIf(response.status() == 403, "Forbidden: " + response.url()));
        tab.onConsoleMessage(message -> noteIf(message.text().contains("Content Security Policy"), message.text()));
        return tab;
    }

    /** Opens a view as the admin. */
    void open(String route) {
        open(route, node.token());
    }

    /** Signs in without the form, which has its own tests. */
    void open(String route, String token) {
        if (!page.url().startsWith(node.url())) {
            go("/");
        }
        page.evaluate("""
                async ([route, token]) => {
                  const { session } = await import('/console/session.js');
                  session.end();
                  session.begin(token, null);
                  history.replaceState(null, '', `#${route}`);
                  dispatchEvent(new Event('hashchange'));
                }""", List.of(route, token));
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

    Locator rows(String region) {
        return region(region).locator("tbody tr");
    }

    /** One of the numbers at the top of the overview. */
    Locator figure(String term) {
        return page.locator(".figures > div", new Page.LocatorOptions().setHasText(term))
                .locator("dd");
    }

    /** The notice of an action that was refused. */
    Locator refusal() {
        return page.locator("#notices").getByRole(AriaRole.ALERT);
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

    private static void noteIf(boolean wrong, String fault) {
        if (wrong) {
            faults.add(fault);
        }
    }
}
