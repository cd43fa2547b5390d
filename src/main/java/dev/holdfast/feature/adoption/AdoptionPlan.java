package dev.holdfast.feature.adoption;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.errors.Input;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The order in which a node's untracked directories are adopted. A <i>lender</i> is a directory from which others borrow objects through
 * alternates. Once it is adopted, housekeeping may prune what only its borrowers need. So it comes after them, and is refused while any of
 * them is untracked. Object pools are never adopted, and have no place in the plan.
 */
final class AdoptionPlan {
    private final Map<String, Set<String>> lendersByDirectory = new LinkedHashMap<>();
    private final Map<String, SortedSet<String>> borrowersByLender = new HashMap<>();

    /** {@code lendersOf} gives every directory that one borrows from, be it directly or through others. */
    AdoptionPlan(List<String> untracked, Function<String, Set<String>> lendersOf) {
        for (String directory : untracked) {
            if (!isPool(directory)) {
                add(directory, lendersOf.apply(directory));
            }
        }
    }

    /** A borrower has all the lenders of its lender, and that lender besides. So those with the most lenders come first. */
    List<String> order() {
        return lendersByDirectory.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> -entry.getValue().size()))
                .map(Map.Entry::getKey)
                .toList();
    }

    void requireNoBorrower(String directory) {
        SortedSet<String> borrowers = borrowersByLender.get(directory);
        if (borrowers != null && !borrowers.isEmpty()) {
            throw Input.invalid(
                    "replica_path",
                    "lends objects to " + borrowers.first() + ", which is untracked. Adopt or remove that one first");
        }
    }

    void markAdopted(String directory) {
        for (String lender : lendersByDirectory.getOrDefault(directory, Set.of())) {
            requireNonNull(borrowersByLender.get(lender)).remove(directory);
        }
    }

    private void add(String directory, Set<String> allLenders) {
        Set<String> lenders =
                allLenders.stream().filter(lender -> !isPool(lender)).collect(Collectors.toUnmodifiableSet());
        lendersByDirectory.put(directory, lenders);
        for (String lender : lenders) {
            borrowersByLender.computeIfAbsent(lender, first -> new TreeSet<>()).add(directory);
        }
    }

    private static boolean isPool(String directory) {
        return ("/" + directory + "/").contains("/@pools/");
    }
}
