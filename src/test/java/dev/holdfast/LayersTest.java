package dev.holdfast;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Imports point down this list of packages, never up or along a line. */
class LayersTest {
    private static final String ROOT = "dev.holdfast.";
    private static final List<Set<String>> LAYERS = List.of(
            Set.of("standalone", "console", "operations", "openapi"),
            Set.of("notes", "migrations"),
            Set.of("migrations.rules"),
            Set.of("migrations.postgres"),
            Set.of("repositories", "keeparound", "transport", "browse", "upkeep", "cluster"),
            Set.of("refs"),
            Set.of("replicas"),
            Set.of("catalog", "ids", "pins", "reflog"),
            Set.of("storage"),
            Set.of("jobs", "lease", "nodes"),
            Set.of("events"),
            Set.of("access"),
            Set.of("db"),
            Set.of("problem", "config", "image"));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(new ImportOption.DoNotIncludeJars())
            .importPackages("dev.holdfast");

    @Test
    void everyPackageHasALayer() {
        assertThat(CLASSES).isNotEmpty();
        assertThat(CLASSES.stream()
                        .filter(type -> layer(type) < 0)
                        .map(JavaClass::getPackageName)
                        .distinct())
                .isEmpty();
    }

    /** The native build runs static initialisers, and would keep the size of its own heap. */
    @Test
    void noStaticInitialiserSizesAnythingByTheHeap() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getStaticInitializer().stream())
                        .flatMap(initialiser -> initialiser.getMethodCallsFromSelf().stream()))
                .noneMatch(call -> call.getTargetOwner().isEquivalentTo(Runtime.class));
    }

    @Test
    void importsPointDown() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(LayersTest::breaksTheOrder)
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    private static boolean breaksTheOrder(Dependency dependency) {
        JavaClass from = dependency.getOriginClass();
        JavaClass to = dependency.getTargetClass();
        return to.getPackageName().startsWith(ROOT)
                && !to.getPackageName().equals(from.getPackageName())
                && layer(to) <= layer(from);
    }

    private static int layer(JavaClass type) {
        String name = type.getPackageName().replace(ROOT, "");
        return IntStream.range(0, LAYERS.size())
                .filter(index -> LAYERS.get(index).contains(name))
                .findFirst()
                .orElse(-1);
    }
}
