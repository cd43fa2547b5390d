package dev.holdfast.feature.erasure;

import static dev.holdfast.platform.async.Unis.deferred;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.erasure.DiskSearch.DirectoryReport;
import dev.holdfast.feature.erasure.DiskSearch.DiskReport;
import dev.holdfast.feature.erasure.DiskSearch.FindObjectFiles;
import dev.holdfast.feature.erasure.DiskSearch.FoundFile;
import dev.holdfast.feature.erasure.DiskSearch.SearchedDirectory;
import dev.holdfast.feature.erasure.StoringRepository.ObjectCopy;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.NetworkDirectories.Member;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Asks every node for its copies of an object. A node that does not answer counts as an unknown copy, which is the Honest promise. */
@Singleton
class CopySurvey {
    private static final String UNINDEXED = "The file has no usable index, and may hold the object.";

    private final ClusterStorage storages;

    CopySurvey(ClusterStorage storages) {
        this.storages = storages;
    }

    /** Gives the copies of each member, in the same order. */
    Uni<List<List<ObjectCopy>>> ask(List<Member> members, Sha object, Caller caller) {
        List<SearchedDirectory> directories = members.stream()
                .map(member -> new SearchedDirectory(member.id(), member.replicaPath()))
                .toList();
        FindObjectFiles request = new FindObjectFiles(object, directories, caller.repositoryIds());
        Set<String> nodes = members.stream()
                .flatMap(member -> member.nodes().keySet().stream())
                .collect(Collectors.toSet());
        return FanOut.ask(nodes, node -> deferred(() -> storages.run(node, request, DiskReport.class)))
                .all()
                .map(tally -> IntStream.range(0, members.size())
                        .mapToObj(index -> copies(members.get(index), index, tally))
                        .toList());
    }

    private static List<ObjectCopy> copies(Member member, int index, FanOut.Tally<DiskReport> tally) {
        List<ObjectCopy> copies = new ArrayList<>();
        for (String node : member.nodes().keySet()) {
            Problem failure = tally.failures().get(node);
            DirectoryReport report = failure != null
                    ? new DirectoryReport(List.of(), failure.detail())
                    : requireNonNull(tally.answers().get(node)).directories().get(index);
            for (FoundFile file : report.files()) {
                copies.add(ObjectCopy.of(member, node, file, file.certain() ? null : UNINDEXED));
            }
            if (report.failure() != null) {
                copies.add(ObjectCopy.of(member, node, null, report.failure()));
            }
        }
        return copies;
    }
}
