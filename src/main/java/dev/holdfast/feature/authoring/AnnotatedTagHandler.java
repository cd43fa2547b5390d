package dev.holdfast.feature.authoring;

import dev.holdfast.disk.receive.Quota;
import dev.holdfast.feature.editing.Person;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.branches.TagHandler;
import dev.holdfast.feature.history.branches.TagView;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.TagBuilder;
import org.jspecify.annotations.Nullable;

/** A replica's part in making an annotated tag. It stores the tag's object, and changes no ref. */
@Singleton
class AnnotatedTagHandler implements Storage.TransferHandler<AnnotatedTagHandler.MakeTag> {
    private final ReadRunner runner;
    private final DraftStore draftStore;
    private final Membership membership;

    AnnotatedTagHandler(ReadRunner runner, DraftStore draftStore, Membership membership) {
        this.runner = runner;
        this.draftStore = draftStore;
        this.membership = membership;
    }

    /** @param message ends with a newline */
    record Annotation(Person tagger, String message) {}

    /**
     * The output is a {@link StoredTag}.
     *
     * @param hold names the hold on the new object, which the caller must release
     */
    @Storage.WireName("MakeTag")
    record MakeTag(
            ReplicaTarget target,
            UUID hold,
            RefName ref,
            Sha commit,
            Annotation annotation,
            @Nullable Long quotaBytes) implements Storage.Transfer {}

    /** @param node the node whose replica has the object */
    record StoredTag(String node, TagView tag) {}

    @Override
    public Uni<Multi<Buffer>> open(MakeTag transfer, Multi<Buffer> input) {
        return runner.answer(transfer.target(), input, read -> new StoredTag(membership.self(), store(read, transfer)));
    }

    private TagView store(ReadContext read, MakeTag transfer) throws IOException {
        TagBuilder tag = new TagBuilder();
        tag.setObjectId(read.require(transfer.commit()), Constants.OBJ_COMMIT);
        tag.setTag(transfer.ref().value().substring(Constants.R_TAGS.length()));
        tag.setTagger(transfer.annotation().tagger().ident());
        tag.setMessage(transfer.annotation().message());
        Sha sha = Sha.of(read.drafts().insert(tag));
        TagView view = TagHandler.describe(read, new RefsTable.Ref(transfer.ref(), sha));
        draftStore.store(read, transfer.hold(), List.of(sha), Quota.of(transfer.quotaBytes()));
        return view;
    }
}
