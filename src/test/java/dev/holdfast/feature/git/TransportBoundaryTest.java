package dev.holdfast.feature.git;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** Git's protocol stays apart from HTTP, so that another transport can use the {@link GitService}. */
class TransportBoundaryTest {
    private static final String GIT = "dev.holdfast.feature.git";

    @Test
    void onlyTheHttpPackageKnowsHttp() {
        noClasses()
                .that()
                .resideOutsideOfPackage(GIT + ".http..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.vertx.ext.web..", "io.vertx.core.http..", "dev.holdfast.platform.http..", GIT + ".http..")
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages(GIT));
    }
}
