package dev.holdfast.feature.pushcheck;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.just;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.feature.pushcheck.Verdict.Outcome;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Unis;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.platform.outbound.OutboundClient;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.write.policy.Proposal;
import dev.holdfast.write.policy.WritePolicy;
import dev.holdfast.write.prepare.ObjectSpreader;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;

/**
 * Asks the push check about a write's changes of branches and tags, which it allows or refuses together. The setting is read for each
 * write and never cached, so it binds every write that begins after it was stored, on every node.
 */
@Singleton
@Priority(WritePolicy.EXTERNAL)
class PushCheckPolicy implements WritePolicy {
    private static final String METRIC = "holdfast.push.checks";
    private static final Duration DEADLINE = Duration.ofSeconds(5);

    /** How long the check's question waits for a replica that is still copying the new objects, which a majority has already. */
    private static final Duration WAIT_FOR_COPIES = Duration.ofSeconds(5);

    /** Further refs are refused without the message, or the report of a large push would repeat it 100,000 times. */
    private static final int REFS_WITH_MESSAGE = 100;

    /** The JSON of a change, apart from its ref's name. */
    private static final int BYTES_PER_CHANGE = 140;

    /** Writing, signing and sending the JSON each copy it. */
    private static final int MEMORY_PER_BYTE = 5;

    private final RateLimitedLog log = new RateLimitedLog(PushCheckPolicy.class);
    private final ObjectSpreader spreader;
    private final OutboundClient client;
    private final MemoryBudget memory;
    private final ObjectMapper json;
    private final MeterRegistry metrics;

    PushCheckPolicy(
            ObjectSpreader spreader,
            OutboundClient client,
            MemoryBudget memory,
            ObjectMapper json,
            MeterRegistry metrics) {
        this.spreader = spreader;
        this.client = client;
        this.memory = memory;
        this.json = json;
        this.metrics = metrics;
    }

    /** Starts each count at zero, or an alert would miss the first failure. */
    void registerCounters(@Observes StartupEvent event) {
        for (Outcome outcome : Outcome.values()) {
            metrics.counter(METRIC, "outcome", outcome.label());
        }
    }

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        List<RefChange> changes = proposal.changes().stream()
                .filter(PushCheckPolicy::isOfBranchOrTag)
                .toList();
        if (changes.isEmpty()) {
            return just(List.of());
        }
        return proposal.stored().chain(stored -> {
            Endpoint check = stored.pushCheck();
            return check == null ? just(List.<Refusal>of()) : judge(proposal, changes, check, stored.repository());
        });
    }

    private static boolean isOfBranchOrTag(RefChange change) {
        return change.name().branch() || change.name().value().startsWith(Constants.R_TAGS);
    }

    private Uni<List<Refusal>> judge(Proposal proposal, List<RefChange> changes, Endpoint check, RepositoryName name) {
        Submission submission = proposal.submission();
        return awaitCopies(submission.repository(), changes)
                .chain(() -> proposal.kindsOf(changes))
                .chain(kinds -> kinds.isEmpty()
                        ? just(List.<Refusal>of())
                        : ask(check, CheckRequest.of(submission, name, kinds))
                                .invoke(this::report)
                                .map(verdict -> refusals(verdict, List.copyOf(kinds.keySet()))));
    }

    /** The check may read the new commits through any node, and that node may read from any replica. */
    private Uni<Void> awaitCopies(RepositoryId id, List<RefChange> changes) {
        Set<Sha> tips =
                changes.stream().map(RefChange::newSha).filter(Objects::nonNull).collect(Collectors.toSet());
        return spreader.awaitCopies(id, tips).ifNoItem().after(WAIT_FOR_COPIES).recoverWithUni(Unis::done);
    }

    private Uni<Verdict> ask(Endpoint endpoint, CheckRequest request) {
        long bytes = request.changes().stream()
                .mapToLong(change -> BYTES_PER_CHANGE + change.name().value().length())
                .sum();
        MemoryClaim claim = memory.claim();
        claim.take(MEMORY_PER_BYTE * bytes);
        return deferred(() -> client.post(endpoint, "msg_" + UUID.randomUUID(), encode(request), DEADLINE))
                .map(reply -> Verdict.of(reply, json))
                .eventually(claim::close);
    }

    private String encode(CheckRequest request) {
        try {
            return json.writeValueAsString(request);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void report(Verdict verdict) {
        metrics.counter(METRIC, "outcome", verdict.outcome().label()).increment();
        if (verdict.outcome() == Outcome.FAILED) {
            log.warn("push check", () -> "A write " + verdict.reason() + ".");
        }
    }

    private static List<Refusal> refusals(Verdict verdict, List<RefChange> changes) {
        if (verdict.outcome() == Outcome.ALLOWED) {
            return List.of();
        }
        String whole = verdict.reason();
        String brief = verdict.withoutMessage().reason();
        return IntStream.range(0, changes.size())
                .mapToObj(i -> new Refusal(
                        changes.get(i).name(), ErrorCode.REF_DENIED, i < REFS_WITH_MESSAGE ? whole : brief, null))
                .toList();
    }
}
