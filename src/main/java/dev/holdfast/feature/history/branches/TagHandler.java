package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.PageBudget;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.revwalk.RevTag;

/** Describes a page of tags on a replica. Of a tag of a tag, the outer one's message and tagger are shown. */
@Singleton
public class TagHandler implements Storage.TransferHandler<TagHandler.ReadTags> {
    private final ReadRunner reads;

    TagHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ReadTags")
    public record ReadTags(ReplicaTarget target, List<RefsTable.Ref> refs) implements Storage.Transfer {}

    /** The tags in the order of the refs, as far as the {@link PageBudget} goes. */
    public record FoundTags(List<TagView> tags) {}

    @Override
    public Uni<Multi<Buffer>> open(ReadTags transfer, Multi<Buffer> input) {
        return reads.answer(transfer.target(), input, read -> {
            List<TagView> tags = new ArrayList<>();
            PageBudget budget = new PageBudget(read.memory());
            Set<Sha> pruned =
                    read.absent(transfer.refs().stream().map(RefsTable.Ref::sha).toList());
            for (Iterator<RefsTable.Ref> rest = transfer.refs().iterator(); rest.hasNext() && !budget.isSpent(); ) {
                tags.add(describe(read, rest.next(), pruned, budget));
            }
            return new FoundTags(tags);
        });
    }

    /** Describes one tag, whose object may be among the read's drafts. */
    public static TagView describe(ReadContext read, RefsTable.Ref ref) throws IOException {
        return describe(read, ref, Set.of(), new PageBudget(read.memory()));
    }

    private static TagView describe(ReadContext read, RefsTable.Ref ref, Set<Sha> pruned, PageBudget budget)
            throws IOException {
        String name = RefKind.TAG.shortName(ref);
        ObjectLoader object =
                pruned.contains(ref.sha()) ? null : read.reader().open(ref.sha().objectId());
        if (object == null || object.getType() != Constants.OBJ_TAG) {
            budget.spend(name.length());
            Sha commit = object != null && object.getType() == Constants.OBJ_COMMIT ? ref.sha() : null;
            return new TagView(name, ref.sha(), commit, null, null, false, object == null);
        }
        budget.spend(name.length() + object.getSize());
        RevTag tag = TagObjects.parse(object);
        String message = tag.getFullMessage();
        String shownMessage = CommitView.truncateMessage(message);
        CommitView.Signature tagger = TagObjects.tagger(tag);
        CommitView.Signature shownTagger = tagger == null ? null : tagger.withinLimits();
        boolean truncated =
                object.isLarge() || shownMessage.length() < message.length() || !Objects.equals(tagger, shownTagger);
        return new TagView(
                name, ref.sha(), TagObjects.commitOf(read.reader(), tag), shownMessage, shownTagger, truncated, false);
    }
}
