package dev.holdfast;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules for the layout of the source, which docs/architecture.md describes. */
class LayersTest {
    private static final String ROOT = "dev.holdfast.";

    /** The top-level folders, from the top down. */
    private static final List<String> LAYERS =
            List.of("app", "feature", "write", "replication", "peer", "disk", "store", "platform", "model");

    private static final int MAX_CLASSES_IN_A_PACKAGE = 25;

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(new ImportOption.DoNotIncludeJars())
            .importPackages("dev.holdfast");

    @Test
    void everyClassLiesInALayer() {
        assertThat(CLASSES).isNotEmpty().allMatch(type -> layer(type) >= 0);
    }

    @Test
    void importsPointDownTheLayers() {
        assertThat(dependencies()
                        .filter(use -> layer(use.getTargetClass()) < layer(use.getOriginClass()))
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching(ROOT + "(**)").should().beFreeOfCycles().check(CLASSES);
    }

    /** Features may use the types that the entrance takes, but none may go around it to the primary. */
    @Test
    void onlyTheWritePathUsesThePrimary() {
        assertThat(dependencies()
                        .filter(use -> use.getTargetClass().getName().startsWith(ROOT + "write.Primary"))
                        .map(use -> use.getOriginClass().getPackageName()))
                .containsOnly(ROOT + "write");
    }

    @Test
    void noPackageIsCrowded() {
        assertThat(topLevelClasses().collect(groupingBy(JavaClass::getPackageName, counting())))
                .allSatisfy(
                        (name, classes) -> assertThat(classes).as(name).isLessThanOrEqualTo(MAX_CLASSES_IN_A_PACKAGE));
    }

    @Test
    void everyPackageSaysWhatLivesThere() {
        assertThat(topLevelClasses().map(JavaClass::getPackage).distinct())
                .allMatch(found -> found.tryGetPackageInfo().isPresent());
    }

    @Test
    void noTwoClassesShareANameOrDifferOnlyByAPluralEnding() {
        assertThat(topLevelClasses().map(type -> type.getSimpleName().replaceFirst("(ies|y|es|s|e)$", "")))
                .doesNotHaveDuplicates();
    }

    /** The native build runs static initialisers, and would keep the size of its own heap. */
    @Test
    void noStaticInitialiserSizesAnythingByTheHeap() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getStaticInitializer().stream())
                        .flatMap(initialiser -> initialiser.getMethodCallsFromSelf().stream()))
                .noneMatch(call -> call.getTargetOwner().isEquivalentTo(Runtime.class));
    }

    private static Stream<Dependency> dependencies() {
        return CLASSES.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith(ROOT));
    }

    private static Stream<JavaClass> topLevelClasses() {
        return CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"));
    }

    private static int layer(JavaClass type) {
        return LAYERS.indexOf(type.getPackageName().replace(ROOT, "").split("\\.", 2)[0]);
    }
}
