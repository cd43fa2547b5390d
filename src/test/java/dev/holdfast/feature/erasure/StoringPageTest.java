package dev.holdfast.feature.erasure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.erasure.StoringRepository.ObjectCopy;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.store.catalog.NetworkDirectories.Member;
import dev.holdfast.store.catalog.RepositoryName;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StoringPageTest {
    private static final Sha OBJECT = new Sha("1".repeat(40));

    @Test
    void aPageThatRunsOutOfTimeIsNeverEmptyAndTheNextGoesOnFromItsEnd() {
        StoringPage page = new StoringPage(OBJECT, 6, 100, () -> true);

        assertThat(page.admitsBatch(member(7))).isTrue();
        page.pass(member(7));
        assertThat(page.admitsBatch(member(8))).isFalse();

        assertThat(page.endedEarly()).isTrue();
        assertThat(page.searchedUpTo()).isEqualTo(7);
        assertThat(page.items().get(0).copies()).extracting(ObjectCopy::status).containsExactly("unknown");
    }

    @Test
    void aPageWithManyEntriesEndsBeforeTheNextMemberThatHasACopy() {
        StoringPage page = new StoringPage(OBJECT, 0, 100, () -> false);
        List<ObjectCopy> copies = Collections.nCopies(10_000, ObjectCopy.of(member(1), "a", null, "Why."));

        page.add(StoringRepository.of(member(1), RetentionReasons.none(OBJECT), false, null, copies));
        page.pass(member(2));
        assertThat(page.admitsItem()).isFalse();
        page.pass(member(4));

        assertThat(page.searchedUpTo()).isEqualTo(2);
    }

    private static Member member(long id) {
        RepositoryName name = new RepositoryName("default", id + ".git");
        return new Member(new RepositoryId(id), new RepositoryId(1), name, "path", null, Map.of("a", "sound"));
    }
}
