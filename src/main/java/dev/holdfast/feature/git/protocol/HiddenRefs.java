package dev.holdfast.feature.git.protocol;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefPattern;
import dev.holdfast.store.rules.Rule;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;

/**
 * The refs that a repository's rules keep from one client. A fetch is shown no hidden ref. A push is shown those that its caller may move
 * or delete, because Git can only change a ref whose value it has been told.
 *
 * @param patterns the refs that are hidden
 * @param changeable the refs that the client's token could change if there were no rules
 * @param rules the rules that bind the client
 */
public record HiddenRefs(List<RefPattern> patterns, List<RefPattern> changeable, List<Rule> rules) {
    public static final HiddenRefs NONE = inFetch(List.of());

    public static HiddenRefs inFetch(List<RefPattern> patterns) {
        return new HiddenRefs(patterns, List.of(), List.of());
    }

    /** A rule that excuses the caller hides nothing from its push, so only the {@code binding} rules matter. */
    public static HiddenRefs inPush(List<Rule> binding, List<RefPattern> changeable) {
        return new HiddenRefs(
                binding.stream().filter(Rule::hidden).map(Rule::pattern).toList(), changeable, binding);
    }

    boolean hides(String ref) {
        return !patterns.isEmpty() && anyMatches(patterns, ref) && !mayChange(ref);
    }

    private boolean mayChange(String ref) {
        ChangeKind leastMove = ref.startsWith(Constants.R_TAGS) ? ChangeKind.FORCE : ChangeKind.UPDATE;
        return anyMatches(changeable, ref)
                && Stream.of(leastMove, ChangeKind.DELETE)
                        .anyMatch(kind -> rules.stream().noneMatch(rule -> rule.denies(kind, ref)));
    }

    private static boolean anyMatches(List<RefPattern> patterns, String ref) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(ref));
    }
}
