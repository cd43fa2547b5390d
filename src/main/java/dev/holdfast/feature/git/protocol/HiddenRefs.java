package dev.holdfast.feature.git.protocol;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefPattern;
import dev.holdfast.store.rules.Rule;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * The refs that a repository's rules keep from one client. A fetch is shown no hidden ref. A push is shown those that its caller may move,
 * because Git can only change a ref whose value it has been told.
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

    /**
     * A rule that excuses the caller hides nothing from its push, so only the {@code binding} rules matter.
     *
     * @param tokenRefs the refs that the caller's token is limited to, or null if it has no such limit
     */
    public static HiddenRefs inPush(List<Rule> binding, @Nullable List<RefPattern> tokenRefs) {
        List<RefPattern> changeable = tokenRefs == null ? List.of(new RefPattern("*")) : tokenRefs;
        return new HiddenRefs(
                binding.stream().filter(Rule::hidden).map(Rule::pattern).toList(), changeable, binding);
    }

    boolean hides(String ref) {
        return !patterns.isEmpty() && anyMatches(patterns, ref) && !mayMove(ref);
    }

    private boolean mayMove(String ref) {
        ChangeKind leastMove = ref.startsWith(Constants.R_TAGS) ? ChangeKind.FORCE : ChangeKind.UPDATE;
        return anyMatches(changeable, ref) && rules.stream().noneMatch(rule -> rule.denies(leastMove, ref));
    }

    private static boolean anyMatches(List<RefPattern> patterns, String ref) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(ref));
    }
}
