package dev.holdfast.store.rules;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RefPattern;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What may not be done to the refs that match a pattern. Rules only add up: none allows what another denies.
 *
 * @param unlessScope a token with this scope or a higher one is excused from {@code deny}. Null excuses nobody
 * @param hidden whether the refs are left out of what Git clients are shown
 */
public record Rule(
        @Schema(implementation = String.class) RefPattern pattern,
        List<ChangeKind> deny,
        @Nullable Scope unlessScope,
        boolean hidden) {
    /** Each write is compared with all rules of its repository. */
    public static final int MAX_IN_A_REPOSITORY = 100;

    /** Checks a rule that came from outside, as the given field. */
    public static Rule parse(
            String field,
            @Nullable String pattern,
            List<? extends @Nullable String> deny,
            @Nullable String unlessScope,
            boolean hidden) {
        RefPattern refs = Input.refPattern(field + ".pattern", pattern);
        if (new RefName(refs.value()).reserved()) {
            throw Input.invalid(field + ".pattern", "must not name keep-around refs: rules do not apply to pins");
        }
        String denyField = field + ".deny";
        List<ChangeKind> kinds = deny.stream()
                .map(kind -> Input.constant(denyField, kind == null ? "" : kind, ChangeKind.class))
                .distinct()
                .toList();
        Scope excused = unlessScope == null ? null : Input.constant(field + ".unless_scope", unlessScope, Scope.class);
        return new Rule(refs, kinds, excused, hidden);
    }

    public boolean binds(Caller caller) {
        return unlessScope == null || caller.scope().compareTo(unlessScope) < 0;
    }

    /** Denying {@code update} denies {@code force} too. Otherwise a ref that may not even advance could still be put anywhere. */
    public boolean denies(ChangeKind kind, String ref) {
        boolean listed = deny.contains(kind) || (kind == ChangeKind.FORCE && deny.contains(ChangeKind.UPDATE));
        return listed && pattern.matches(ref);
    }
}
