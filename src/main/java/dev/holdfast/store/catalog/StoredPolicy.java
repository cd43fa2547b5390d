package dev.holdfast.store.catalog;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.store.rules.Rule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What admins have stored about who may change the refs of one repository.
 *
 * @param pushCheck the service that is asked about its writes, or null if none is set
 * @param repository the name by which that service is told of the repository
 */
public record StoredPolicy(List<Rule> rules, @Nullable Endpoint pushCheck, RepositoryName repository) {
    /** The rules that do not excuse the caller. */
    public List<Rule> binding(Caller caller) {
        return rules.stream().filter(rule -> rule.binds(caller)).toList();
    }
}
