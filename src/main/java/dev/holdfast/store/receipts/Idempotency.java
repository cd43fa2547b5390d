package dev.holdfast.store.receipts;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.async.Unis;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * Makes a write happen once, however often it is sent. A route takes three steps, each of which passes over a request that has no key:
 *
 * <ol>
 *   <li>It gets the request's {@link #key}.
 *   <li>It makes a {@link #receipt} with the answer, and has the write's transaction store it. That fails if the key is taken.
 *   <li>It wraps the write in {@link #once}, which answers from a stored receipt.
 * </ol>
 *
 * A write that is refused stores no receipt, so its key stays free.
 */
@Singleton
public class Idempotency {

    private static final int EXPIRED_PER_STATEMENT = 1000;

    private final RateLimitedLog log = new RateLimitedLog(Idempotency.class);
    private final Database database;
    private final ReceiptsTable receipts;
    private final ObjectMapper json;

    Idempotency(Database database, ReceiptsTable receipts, ObjectMapper json) {
        this.database = database;
        this.receipts = receipts;
        // A retry may reach a newer version. Leaving nulls out keeps the fingerprint when that version knows more
        // fields.
        this.json = json.copy()
                .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE);
    }

    /** The request's key, if it has one. It takes the parsed body, so that white space and the order of fields do not make a retry another request */
    public @Nullable IdempotencyKey key(IdempotentRequest request, Object body) {
        String key = request.checkedKey();
        if (key == null) {
            return null;
        }
        String fingerprint = DigestUtils.sha256Hex(request.http.normalizedPath() + "\n" + json.valueToTree(body));
        return new IdempotencyKey(Caller.of(request.http).name(), key, fingerprint);
    }

    /** If the answer's type has a field {@code generation}, a retry finds the generation of the write there. */
    public @Nullable Receipt receipt(@Nullable IdempotencyKey key, Object answer) {
        return key == null ? null : new Receipt(key, json.valueToTree(answer).toString());
    }

    /** Stores the receipt of a write that does not take the write path, in that write's transaction. */
    public Uni<Void> store(Sql transaction, @Nullable IdempotencyKey key, Object answer) {
        return whenPresent(
                Optional.ofNullable(receipt(key, answer)),
                receipt -> receipts.store(transaction, List.of(receipt), 0)
                        .call(stored -> failIf(!stored, IdempotencyKey::reused)));
    }

    /**
     * Runs the write, unless it has been made already. An earlier send may commit while this one runs, and may be the very reason why this
     * one is refused, for example because it has moved the branch. So the receipt is looked for again after a refusal.
     */
    public <T> Uni<T> once(@Nullable IdempotencyKey key, Class<T> answerType, Supplier<Uni<T>> write) {
        if (key == null) {
            return write.get();
        }
        return firstAnswerOr(
                key,
                answerType,
                () -> Unis.<T>deferred(write::get)
                        .onFailure(Idempotency::isRefusal)
                        .recoverWithUni(refusal -> firstAnswerOr(
                                key, answerType, () -> Uni.createFrom().failure(refusal))));
    }

    @Scheduled(every = "30s", concurrentExecution = SKIP)
    Uni<Void> expireReceipts() {
        return log.survive(
                "Expiring idempotency keys",
                Loops.repeatWhile(
                        () -> receipts.expire(database, EXPIRED_PER_STATEMENT),
                        count -> count == EXPIRED_PER_STATEMENT));
    }

    private static boolean isRefusal(Throwable failure) {
        return failure instanceof Problem problem && !problem.code().retryable();
    }

    private <T> Uni<T> firstAnswerOr(IdempotencyKey key, Class<T> answerType, Supplier<Uni<T>> otherwise) {
        return receipts.find(database, key)
                .chain(found -> found.map(stored -> just(answer(stored, key, answerType)))
                        .orElseGet(otherwise));
    }

    private <T> T answer(ReceiptsTable.Stored stored, IdempotencyKey key, Class<T> type) {
        if (!stored.key().equals(key)) {
            throw IdempotencyKey.reused();
        }
        try {
            ObjectNode answer = json.readValue(stored.answer(), ObjectNode.class);
            return json.treeToValue(answer.put("generation", stored.generation()), type);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
