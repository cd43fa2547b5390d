import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import java.util.concurrent.Callable;
import org.openapitools.client.*;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

/** The main job, through a generated client. OpenApiIT compiles it with that client. */
public class MainJob implements Callable<Void> {
    private static final String MAIN = "refs/heads/main";

    @Override
    public Void call() throws Exception {
        Node node = Node.shared();
        ApiClient client = new ApiClient();
        client.updateBaseUri(node.url());
        client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + node.token()));
        RepositoriesApi repositories = new RepositoriesApi(client);
        KeepAroundApi pins = new KeepAroundApi(client);
        ReadingApi reading = new ReadingApi(client);
        RefsApi refs = new RefsApi(client);

        Repository repository = repositories.createRepository(new CreateRepository().relativePath("generated/app.git"), null);
        long id = repository.getId();
        Git git = Git.init(node.token());
        String base = git.commit("base");
        String pinned = git.commit("pinned", "docs/read me", "kept\n");
        String unpinned = git.commit("unpinned");
        git.run("push", "--quiet", repository.getCloneUrl(), "main");

        KeepAroundReply kept = pins.keepAround(new KeepAroundRequest()
                .addRepositoriesItem(new RepositoryRef().id(id))
                .addShasItem(pinned)
                .owner("merge_request/42"));
        assertThat(kept.getResults()).map(KeepAroundResult::getOutcome).containsExactly(Outcome.WRITTEN);

        RefTransaction rewind = new RefTransaction().addUpdatesItem(new RefUpdate().name(MAIN).oldSha(unpinned).newSha(base));
        refs.updateRefs(id, rewind, null);
        ApiException again = catchThrowableOfType(ApiException.class, () -> refs.updateRefs(id, rewind, null));
        Problem conflict = client.getObjectMapper().readValue(again.getResponseBody(), Problem.class);
        assertThat(conflict.getCode()).isEqualTo(ErrorCode.REF_CONFLICT);
        assertThat(conflict.getActualSha()).isEqualTo(base);

        repositories.renameRepository(new RenameRepository().from("generated/app.git").to("generated/renamed.git"));
        Job pruning = new UpkeepApi(client).housekeep(id, new HousekeepingRequest().graceSeconds(0L));
        await().until(() -> new JobsApi(client).getJob(pruning.getId()).getState() == JobState.DONE);

        assertThat(repositories.lookUpRepository("generated/renamed.git", null).getId()).isEqualTo(id);
        assertThat(refs.listRefs(id, null, null, null)).containsExactly(new Ref().name(MAIN).sha(base));
        assertThat(reading.getCommit(id, pinned, null, null).getParents()).containsExactly(base);
        assertThat(reading.listRootDirectory(id, pinned, null, null, null, null, null, null)).map(TreeEntry::getName).containsExactly("docs", "file.txt");
        TreeEntry readMe = reading.getFile(id, pinned, "docs/read me", null, null, false, null, null, null).get(0);
        assertThat(reading.getBlob(id, readMe.getSha(), null, null, null)).hasContent("kept");
        assertThat(reading.getDiff(id, base, pinned, null, null, null, null, null, null)).contains("+kept");
        assertThat(reading.getRetainers(id, pinned, null, null, null, null).getPins()).map(RetainingPin::getSha).containsExactly(pinned);
        assertThat(catchThrowableOfType(ApiException.class, () -> reading.getCommit(id, unpinned, null, null)).getCode()).isEqualTo(404);
        assertThat(new EventsApi(client).listEvents(null, null, null, id, null, null)).map(Event::getType).contains(EventType.PINS_KEPT);
        Git.init(node.token()).run("fetch", "--quiet", repository.getStableCloneUrl(), pinned);

        Note note = new NotesApi(client).createNote(new NewNote()
                .noteable(new NewNoteable().type(NoteableType.PULL_REQUEST).id(new ForeignId(42L)))
                .projectId(7L)
                .author("ada")
                .body("Looks good."));
        assertThat(note.getNoteable().getId()).isEqualTo("42");
        refs.updateRefs(id, new RefTransaction().addUpdatesItem(new RefUpdate().name("refs/tags/a").newSha(base)), null);
        refs.updateRefs(id, new RefTransaction().addUpdatesItem(new RefUpdate().name("refs/tags/a").oldSha(base).newSha(null)), null);

        pins.releasePins(id, "merge_request/42", null);
        assertThat(pins.listPins(id, null, null, null)).isEmpty();
        repositories.deleteRepository(id, null, null);
        return null;
    }
}
