package dev.holdfast.feature.notes.imports;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.keeparound.KeepAroundService;
import dev.holdfast.feature.keeparound.StoredIntents;
import dev.holdfast.feature.notes.NoteDraft;
import dev.holdfast.feature.notes.NotePins;
import dev.holdfast.feature.notes.NotesTable;
import dev.holdfast.feature.notes.Position;
import dev.holdfast.feature.notes.imports.ImportTally.ImportReport;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Imports a stream of notes. Each batch of notes is stored with its pins in one transaction, so a failure keeps the earlier batches.
 * Reading pauses while a full batch is stored, so an import of any size holds only one batch and one entry in memory.
 */
@Singleton
class NoteImporter {
    private static final int BATCH_NOTES = 500;
    private static final int BATCH_BYTES = 1 << 20;

    /** How many times its own size an entry takes in memory: as bytes, as text and parsed. */
    private static final int PARSED_COPIES = 8;

    private static final Duration STALL_LIMIT = Duration.ofMinutes(1);

    private final MemoryBudget budget;
    private final Database database;
    private final NotePins pins;
    private final EntryReader reader;

    NoteImporter(MemoryBudget budget, Database database, NotePins pins, EntryReader reader) {
        this.budget = budget;
        this.database = database;
        this.pins = pins;
        this.reader = reader;
    }

    Uni<ImportReport> run(Caller caller, Multi<Buffer> body) {
        return deferred(() -> {
            Run run = new Run(caller);
            return failIfStalled(body)
                    .call(run::take)
                    .onItem()
                    .ignoreAsUni()
                    .chain(run::finish)
                    .onFailure()
                    .transform(run::withImportedCount)
                    .eventually(run.memory::close);
        });
    }

    private static Multi<Buffer> failIfStalled(Multi<Buffer> body) {
        return body.ifNoItem()
                .after(STALL_LIMIT)
                .fail()
                .onFailure()
                .transform(failure -> Input.invalid("body", "was cut off, or stalled for a minute"));
    }

    private record Stored(int offered, int inserted, List<StoredIntents> intents) {}

    /** The state of one import. Its steps never overlap, so it needs no lock. */
    private final class Run {
        private final Caller caller;
        private final ImportFile file = new ImportFile();
        private final ImportTally tally = new ImportTally();
        private final Map<ImportEntry.Place, NoteDraft> batch = new LinkedHashMap<>();
        private final MemoryClaim memory = budget.claim();
        private long batchBytes;
        private long claimedBytes;

        Run(Caller caller) {
            this.caller = caller;
        }

        Uni<Void> take(Buffer chunk) {
            claim(chunk.length());
            file.feed(chunk).forEach(this::add);
            return when(batch.size() >= BATCH_NOTES || batchBytes >= BATCH_BYTES, this::flush);
        }

        Uni<ImportReport> finish() {
            file.end().forEach(this::add);
            return flush().chain(() -> whenPresent(file.unfinished(), Problem::uni))
                    .replaceWith(tally::report);
        }

        Problem withImportedCount(Throwable failure) {
            return Problem.of(failure).with("imported", tally.report().imported());
        }

        /** Claims memory for the bytes just read. Refused entries are not kept, so a full batch and the longest entry are the maximum. */
        private void claim(int read) {
            long more = Math.min(read, BATCH_BYTES + ImportEntry.MAX_BYTES - claimedBytes);
            memory.take(PARSED_COPIES * more);
            claimedBytes += more;
        }

        private void add(ImportEntry entry) {
            try {
                reader.read(entry).ifPresent(note -> {
                    batch.put(entry.place(), note.check(caller));
                    batchBytes += requireNonNull(entry.bytes()).length();
                });
            } catch (Problem bad) {
                tally.refuse(entry.place(), bad);
            }
        }

        private Uni<Void> flush() {
            return when(
                    !batch.isEmpty(),
                    () -> database.transaction(this::store)
                            .invoke(this::startNextBatch)
                            .chain(stored -> pins.writeRefs(stored.intents(), KeepAroundService.deadline())));
        }

        private void startNextBatch(Stored stored) {
            tally.stored(stored.offered(), stored.inserted());
            batch.clear();
            batchBytes = 0;
            memory.giveBack(PARSED_COPIES * claimedBytes);
            claimedBytes = 0;
        }

        private Uni<Stored> store(Sql transaction) {
            return pins.lockRepositories(transaction, List.copyOf(batch.values()))
                    .map(this::admissible)
                    .chain(admitted -> NotesTable.insert(transaction, admitted)
                            .chain(notes -> pins.storeIntents(transaction, notes, caller.name())
                                    .map(intents -> new Stored(admitted.size(), notes.size(), intents))));
        }

        /** Refuses the notes whose repository does not exist, and returns the others. */
        private List<NoteDraft> admissible(Set<RepositoryId> missing) {
            List<NoteDraft> admitted = new ArrayList<>();
            batch.forEach((place, draft) -> {
                Position position = draft.position();
                if (position != null && missing.contains(position.repositoryId())) {
                    tally.refuse(place, Repository.notFound(position.repositoryId()));
                } else {
                    admitted.add(draft);
                }
            });
            return admitted;
        }
    }
}
