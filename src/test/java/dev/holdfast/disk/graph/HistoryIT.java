package dev.holdfast.disk.graph;

import dev.holdfast.feature.history.TangledHistory;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class HistoryIT {
    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void commitsFiltersAndMergeBasesAreThoseOfGitWithAndWithoutAGraph(TangledHistory tangled) throws IOException {
        List<ObjectId> commits =
                tangled.commits().stream().map(ObjectId::fromString).toList();
        ObjectId main = ObjectId.fromString(tangled.git().run("rev-parse", "main"));
        Random random = tangled.random();
        try (LocalGraphs graphs = new LocalGraphs(tangled.git())) {
            List<History> histories = graphs.inEveryWay(commits.get(commits.size() / 2), main);

            graphs.assertCommitsMatchGit(histories);
            graphs.assertFiltersHideNoChange(histories);
            for (int pair = 0; pair < 25; pair++) {
                graphs.assertMergeBasesMatchGit(
                        histories,
                        commits.get(random.nextInt(commits.size())),
                        commits.get(random.nextInt(commits.size())));
            }
        }
    }
}
