package dev.holdfast.feature.adoption;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.errors.Input;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The order in which a node's untracked directories are adopted. A <i>lender</i> is a directory from which others borrow objects through
 * alternates. Once it is adopted, housekeeping may prune what only its borrowers need. So it comes after them, and is refused while any of
 * them is untracked. Object pools are never adopted, and have no place in the plan.
 *
 * <p>The members of a pool come one after another, because housekeeping rewrites a pack that no other member has linked yet.
 */
final class AdoptionPlan {
    private final Map<String, Set<String>> lendersByDirectory = new HashMap<>();
    private final Map<String, SortedSet<String>> borrowersByLender = new HashMap<>();
    private final List<String> order;

    /** {@code lendersOf} gives every directory that one borrows from, be it directly or through others. */
    AdoptionPlan(List<String> untracked, Function<String, Set<String>> lendersOf) {
        Map<String, Set<String>> known = new HashMap<>();
        List<Place> places = new ArrayList<>();
        for (String directory : untracked) {
            if (!isPool(directory)) {
                Set<String> lenders = known.computeIfAbsent(directory, lendersOf);
                add(directory, lenders);
                List<String> outermost = Stream.concat(Stream.of(directory), lenders.stream())
                        .filter(other -> known.computeIfAbsent(other, lendersOf).isEmpty())
                        .sorted()
                        .toList();
                places.add(new Place(directory, lenders.size(), outermost));
            }
        }
        this.order = places.stream().sorted(Place.ORDER).map(Place::directory).toList();
    }

    /**
     * What decides a directory's place in the order.
     *
     * @param outermost its lenders that borrow nothing, or the directory itself if it has no lender. A pool's members have the same
     */
    private record Place(String directory, int lenders, List<String> outermost) {
        /** A borrower has all the lenders of its lender, and that lender besides. So it comes first by either count. */
        static final Comparator<Place> ORDER = Comparator.comparingInt(
                        (Place place) -> -place.outermost().size())
                .thenComparing(place -> String.join("\n", place.outermost()))
                .thenComparingInt(place -> -place.lenders());
    }

    List<String> order() {
        return order;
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
