package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks what one webhook's receiver got against the feed, and the feed against the acknowledged writes. */
final class WebhookChecker {
    private static final String PROMISE = "Webhook";

    private final List<Violation> violations = new ArrayList<>();
    private final Call feedRead;
    private final List<Call> history;
    private final Map<Long, Call> events;

    private WebhookChecker(Call feedRead, List<Call> history) {
        this.feedRead = feedRead;
        this.history = history;
        this.events = own(Kind.EVENT).collect(Collectors.toMap(WebhookChecker::id, event -> event));
    }

    static Stream<Violation> check(Call feedRead, List<Call> history) {
        WebhookChecker checker = new WebhookChecker(feedRead, history);
        checker.checkDeliveries();
        checker.checkFeed();
        return checker.violations.stream();
    }

    /** A repeat may come at any time. An event outside the part of the feed that was read is passed over. */
    private void checkDeliveries() {
        Set<Long> taken = new HashSet<>();
        Call newest = null;
        for (Call delivery : own(Kind.DELIVERY)
                .filter(each -> id(each) > Long.parseLong(feedRead.from()) && id(each) <= id(feedRead))
                .sorted(Comparator.comparingLong(Call::start))
                .toList()) {
            Call event = events.get(id(delivery));
            if (event == null || !event.from().equals(delivery.from())) {
                violations.add(new Violation(PROMISE, "a delivery is none of the feed's matching events", delivery));
            } else if (delivery.ok() && taken.add(id(delivery))) {
                if (newest != null && id(newest) > id(delivery)) {
                    violations.add(new Violation(PROMISE, "an event first came after a later one", newest, delivery));
                } else {
                    newest = delivery;
                }
            }
        }
        own(Kind.EVENT)
                .filter(event -> !taken.contains(id(event)))
                .forEach(event -> violations.add(new Violation(PROMISE, "an event was never delivered", event)));
    }

    private void checkFeed() {
        Set<String> told = events.values().stream()
                .flatMap(event -> Stream.of(event.detail().split(" ", -1)))
                .collect(Collectors.toSet());
        history.stream()
                .filter(call -> call.repository() == feedRead.repository() && call.movesRef())
                .forEach(write -> {
                    boolean hasEvent = told.contains(write.subject() + "=" + write.value());
                    if (write.ok() && !hasEvent) {
                        violations.add(new Violation(PROMISE, "an acknowledged write has no event", write));
                    } else if (write.result() == Result.REFUSED && hasEvent) {
                        violations.add(new Violation(PROMISE, "a write that was refused has an event", write));
                    }
                });
    }

    private Stream<Call> own(Kind kind) {
        return history.stream().filter(call -> call.is(kind) && call.subject().equals(feedRead.subject()));
    }

    private static long id(Call call) {
        return Long.parseLong(call.value());
    }
}
