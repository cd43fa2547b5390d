package dev.holdfast.app.image;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.graalvm.nativeimage.hosted.Feature.FeatureAccess;

/** The jars that the image is built from. */
final class ClassPath {
    private static final String CLASS = ".class";

    private final FeatureAccess builder;
    private final List<List<String>> jars;

    ClassPath(FeatureAccess builder) {
        this.builder = builder;
        this.jars = builder.getApplicationClassPath().stream()
                .filter(Files::isRegularFile)
                .map(ClassPath::files)
                .toList();
    }

    /** Loads, without initialising them, the classes whose whole name matches. Fails if there are none. */
    List<Class<?>> classes(String regex) {
        List<Class<?>> classes = jars.stream()
                .flatMap(List::stream)
                .filter(file -> file.endsWith(CLASS) && !file.endsWith("-info" + CLASS))
                .map(file -> file.substring(0, file.length() - CLASS.length()).replace('/', '.'))
                .filter(Pattern.compile(regex).asMatchPredicate())
                .<Class<?>>map(builder::findClassByName)
                .filter(Objects::nonNull)
                .toList();
        if (classes.isEmpty()) {
            throw new IllegalStateException("No class on the image's class path matches " + regex);
        }
        return classes;
    }

    /** The files, other than classes, in the jar that holds this class. */
    List<String> resourcesBeside(Class<?> type) {
        String own = type.getName().replace('.', '/') + CLASS;
        return jars.stream()
                .filter(jar -> jar.contains(own))
                .flatMap(List::stream)
                .filter(file -> !file.endsWith(CLASS))
                .toList();
    }

    private static List<String> files(Path jar) {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(ZipEntry::getName)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
