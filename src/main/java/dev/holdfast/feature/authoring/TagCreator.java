package dev.holdfast.feature.authoring;

import dev.holdfast.feature.authoring.AnnotatedTagHandler.Annotation;
import dev.holdfast.feature.authoring.AnnotatedTagHandler.MakeTag;
import dev.holdfast.feature.authoring.AnnotatedTagHandler.StoredTag;
import dev.holdfast.feature.history.branches.TagView;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.prepare.ObjectHolder;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.UUID;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/** Creates a tag's ref through the write path. For an annotated tag, it first has a replica store the tag's object. */
@Singleton
class TagCreator {

    private final Catalog catalog;
    private final ReadRouter reads;
    private final ObjectHolder holder;
    private final RefUpdates refUpdates;
    private final Idempotency idempotency;

    record NewTag(
            Caller caller,
            RepositoryId id,
            RefName ref,
            Sha commit,
            @Nullable IdempotencyKey key) {
        String shortName() {
            return ref.value().substring(Constants.R_TAGS.length());
        }
    }

    TagCreator(Catalog catalog, ReadRouter reads, ObjectHolder holder, RefUpdates refUpdates, Idempotency idempotency) {

        this.catalog = catalog;
        this.reads = reads;
        this.holder = holder;
        this.refUpdates = refUpdates;
        this.idempotency = idempotency;
    }

    /** @param annotation null for a lightweight tag */
    Uni<TagView> create(NewTag tag, @Nullable Annotation annotation) {
        return holder.holding(
                tag.id(),
                List.of(tag.commit()),
                () -> annotation == null ? lightweight(tag) : annotated(tag, annotation));
    }

    private Uni<TagView> lightweight(NewTag tag) {
        return createRef(
                tag,
                new TagView(tag.shortName(), tag.commit(), tag.commit(), null, null, false, false),
                ObjectSource.NONE);
    }

    private Uni<TagView> annotated(NewTag tag, Annotation annotation) {
        return catalog.placement(tag.id()).chain(placement -> {
            Long quota = placement.repository().quotaBytes();
            MakeTag make =
                    new MakeTag(placement.target(), UUID.randomUUID(), tag.ref(), tag.commit(), annotation, quota);
            return reads.result(placement, make, StoredTag.class)
                    .chain(stored -> holder.renewing(
                            stored.node(),
                            make.target(),
                            make.hold(),
                            createRef(tag, stored.tag(), ObjectSource.receivedBy(stored.node()))
                                    .onFailure()
                                    .invoke(() -> holder.abandonObjects(tag.id()))));
        });
    }

    private Uni<TagView> createRef(NewTag tag, TagView view, ObjectSource objects) {
        Submission submission = Submission.of(
                        tag.caller(), tag.id(), List.of(new RefChange(tag.ref(), null, view.sha())), objects)
                .withReceipt(idempotency.receipt(tag.key(), view));
        return refUpdates.submit(submission).invoke(WriteResult::requireAllMade).replaceWith(view);
    }
}
