package dev.holdfast.feature.notes.imports;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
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
 * Imports a stream of notes, a batch of notes and their pins to a transaction. The next chunk is not read before a full
 * batch is stored, so an import holds one batch and one entry whatever its size. A failure keeps the batches before it.
 */
@Singleton
public class NoteImporter {
    private static final int BATCH_NOTES = 500;
    private static final int BATCH_BYTES = 1 << 20;

    /** An entry as bytes, as text and parsed. */
    private static final int PARSED_COPIES = 8;

    private static final Duration SILENCE = Duration.ofMinutes(1);

    private final MemoryBudget budget;
    private final Database database;
    private final NotesTable rows;
    private final NotePins pins;
    private final EntryReader reader;

    NoteImporter(MemoryBudget budget, Database database, NotesTable rows, NotePins pins, EntryReader reader) {
        this.budget = budget;
        this.database = database;
        this.rows = rows;
        this.pins = pins;
        this.reader = reader;
    }

    public Uni<ImportReport> run(Caller caller, Multi<Buffer> body) {
        return deferred(() -> {
            MemoryClaim memory = budget.claim();
            return run(new Run(caller, memory), body).eventually(memory::close);
        });
    }

    private Uni<ImportReport> run(Run run, Multi<Buffer> body) {
        return body.ifNoItem()
                .after(SILENCE)
                .fail()
                .onFailure()
                .transform(failure -> Input.invalid("body", "was cut off, or stalled for a minute"))
                .call(run::take)
                .onItem()
                .ignoreAsUni()
                .chain(run::finish)
                .onFailure()
                .transform(run::interrupted);
    }

    private record Stored(int offered, int inserted, List<StoredIntents> promises) {}

    /** One import. Its steps follow each other, and never overlap. */
    private final class Run {
        private final Caller caller;
        private final ImportFile file = new ImportFile();
        private final ImportTally tally = new ImportTally();
        private final Map<ImportEntry.Place, NoteDraft> batch = new LinkedHashMap<>();
        private final MemoryClaim memory;
        private long batchBytes;
        private long claimedBytes;

        Run(Caller caller, MemoryClaim memory) {
            this.caller = caller;
            this.memory = memory;
        }

        Uni<Void> take(Buffer chunk) {
            claim(chunk.length());
            file.feed(chunk).forEach(this::add);
            return batch.size() >= BATCH_NOTES || batchBytes >= BATCH_BYTES ? flush() : done();
        }

        Uni<ImportReport> finish() {
            file.end().forEach(this::add);
            return flush().chain(() ->
                    file.unfinished().map(Problem::<ImportReport>uni).orElseGet(() -> just(tally.report())));
        }

        Problem interrupted(Throwable failure) {
            return Problem.of(failure).with("imported", tally.report().imported());
        }

        /** Refused entries are read but not kept, so the claim stops growing at a full batch and a longest entry. */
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
            if (batch.isEmpty()) {
                return done();
            }
            return database.transaction(this::store)
                    .invoke(stored -> {
                        tally.stored(stored.offered(), stored.inserted());
                        batch.clear();
                        batchBytes = 0;
                        memory.giveBack(PARSED_COPIES * claimedBytes);
                        claimedBytes = 0;
                    })
                    .chain(stored -> pins.fulfil(stored.promises(), KeepAroundService.deadline()))
                    .replaceWithVoid();
        }

        private Uni<Stored> store(Sql transaction) {
            List<NoteDraft> drafts = List.copyOf(batch.values());
            return pins.lockRepositories(transaction, drafts)
                    .map(this::admissible)
                    .chain(admitted -> rows.insert(transaction, admitted)
                            .chain(notes -> pins.promise(transaction, notes)
                                    .map(promises -> new Stored(admitted.size(), notes.size(), promises))));
        }

        private List<NoteDraft> admissible(Set<RepositoryId> missing) {
            List<NoteDraft> admitted = new ArrayList<>();
            batch.forEach((place, draft) -> {
                Position position = draft.position();
                if (position != null && missing.contains(position.repository())) {
                    tally.refuse(place, Repository.notFound(position.repository()));
                } else {
                    admitted.add(draft);
                }
            });
            return admitted;
        }
    }
}
