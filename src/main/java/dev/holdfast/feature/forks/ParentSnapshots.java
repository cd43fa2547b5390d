package dev.holdfast.feature.forks;

import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.store.rules.Rule;
import dev.holdfast.store.rules.RulesTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.eclipse.jgit.lib.Constants;

/** Reads what a fork takes from its parent, as of one moment. */
@Singleton
class ParentSnapshots {
    /** A ref with its SHA. Its name comes on top. */
    private static final int BYTES_PER_REF = 200;

    private final Database database;
    private final Catalog catalog;
    private final RulesTable rules;
    private final RefsTable refs;

    ParentSnapshots(Database database, Catalog catalog, RulesTable rules, RefsTable refs) {
        this.database = database;
        this.catalog = catalog;
        this.rules = rules;
        this.refs = refs;
    }

    /** A parent, with those of its branches and tags that no rule hides. */
    record Snapshot(Placement parent, List<RefsTable.Ref> refs) {}

    Uni<Snapshot> take(RepositoryId id, MemoryClaim memory) {
        return database.snapshot(view -> catalog.placement(view, id)
                .chain(parent -> rules.list(view, id)
                        .chain(all -> visibleRefs(view, id, all, memory))
                        .map(visible -> new Snapshot(parent, visible))));
    }

    private Uni<List<RefsTable.Ref>> visibleRefs(Sql view, RepositoryId id, List<Rule> all, MemoryClaim memory) {
        List<RefPattern> hidden =
                all.stream().filter(Rule::hidden).map(Rule::pattern).toList();
        List<RefsTable.Ref> visible = new ArrayList<>();
        Consumer<RefsTable.Ref> addUnlessHidden = ref -> {
            String name = ref.name().value();
            if (hidden.stream().noneMatch(pattern -> pattern.matches(name))) {
                memory.take(BYTES_PER_REF + 2L * name.length());
                visible.add(ref);
            }
        };
        return Loops.each(
                        List.of(Constants.R_HEADS, Constants.R_TAGS),
                        prefix -> Loops.pages(
                                after -> refs.list(view, id, prefix, after, HistoryLoader.CHUNK),
                                RefsTable.Ref::name,
                                page -> done().invoke(() -> page.forEach(addUnlessHidden))))
                .replaceWith(visible);
    }
}
