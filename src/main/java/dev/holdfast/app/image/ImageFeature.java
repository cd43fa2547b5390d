package dev.holdfast.app.image;

import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import dev.holdfast.peer.Storage;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jgit.nls.TranslationBundle;
import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.RuntimeClassInitialization;
import org.graalvm.nativeimage.hosted.RuntimeReflection;
import org.graalvm.nativeimage.hosted.RuntimeResourceAccess;

/**
 * The build step that registers whatever is reached by reflection or by name. A missing registration shows only when a node comes to need
 * it. So each kind is found by scanning the class path, and new code needs no entry here.
 */
public final class ImageFeature implements Feature {
    private static final String OWN = "dev\\.holdfast\\..*";
    private static final String JGIT = "org.eclipse.jgit";
    /** Caffeine generates a cache class and a node class for each mix of options, such as SSMSW and PSWMS. */
    private static final String CACHES = "com\\.github\\.benmanes\\.caffeine\\.cache\\.[A-Z]+";

    @Override
    public String getDescription() {
        return "Registers Holdfast's JSON types and resources, and what JGit and Caffeine look up by name";
    }

    @Override
    public void duringSetup(DuringSetupAccess builder) {
        if (!"UTF-8".equals(System.getProperty("sun.jnu.encoding"))) {
            throw new IllegalStateException(
                    "The binary keeps the builder's encoding of file names. Build it in a UTF-8 locale.");
        }
        // Quarkus initialises all other classes in the builder. JGit would capture the builder's threads, seeds and
        // file system.
        RuntimeClassInitialization.initializeAtRunTime(JGIT);
        new ClassPath(builder)
                .classes(OWN).stream()
                        .filter(ImageFeature::keepsJGitObjects)
                        .forEach(type -> RuntimeClassInitialization.initializeAtRunTime(type));
    }

    @Override
    public void beforeAnalysis(BeforeAnalysisAccess builder) {
        ClassPath path = new ClassPath(builder);
        path.classes(OWN).forEach(ImageFeature::registerOwn);
        path.classes(Pattern.quote(JGIT) + ".*").forEach(ImageFeature::registerJGit);
        path.classes(CACHES).forEach(ImageFeature::registerCache);
        // Jackson makes the collections for a record's fields, and Quarkus finds the naming strategy by its name.
        Stream.of(HashSet.class, LinkedHashSet.class, TreeSet.class, TreeMap.class, SnakeCaseStrategy.class)
                .forEach(ImageFeature::registerConstructible);
        // Quarkus itself registers the files that it needs from META-INF.
        path.resourcesBeside(ImageFeature.class).stream()
                .filter(file -> !file.startsWith("META-INF/"))
                .forEach(file -> RuntimeResourceAccess.addResource(ImageFeature.class.getModule(), file));
    }

    private static boolean keepsJGitObjects(Class<?> type) {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> Modifier.isStatic(field.getModifiers()))
                .anyMatch(field -> leadsToJGit(field.getGenericType(), new HashSet<>()));
    }

    /** Whether a value of this type can hold a JGit object, through type arguments or the instance fields of Holdfast's classes. */
    private static boolean leadsToJGit(Type type, Set<Type> seen) {
        if (type.getTypeName().contains(JGIT)) {
            return true;
        }
        Stream<Type> parts = Stream.empty();
        if (type instanceof ParameterizedType generic) {
            parts = Stream.concat(Stream.of(generic.getRawType()), Stream.of(generic.getActualTypeArguments()));
        } else if (type instanceof Class<?> own && own.getName().matches(OWN)) {
            parts = Stream.of(own.getDeclaredFields())
                    .filter(field -> !Modifier.isStatic(field.getModifiers()))
                    .map(Field::getGenericType);
        }
        return seen.add(type) && parts.anyMatch(part -> leadsToJGit(part, seen));
    }

    /**
     * Records and enums travel as JSON, and their interfaces may carry annotations. Of a type literal and of a storage handler, only
     * the type arguments are read.
     */
    private static void registerOwn(Class<?> type) {
        if (type.isRecord() || type.isEnum() || type.isInterface()) {
            RuntimeReflection.register(type, type.arrayType());
            RuntimeReflection.registerAllDeclaredConstructors(type);
            RuntimeReflection.registerAllDeclaredMethods(type);
            RuntimeReflection.registerAllMethods(type);
            RuntimeReflection.registerAllDeclaredFields(type);
            RuntimeReflection.registerAllRecordComponents(type);
            RuntimeReflection.register(type.getDeclaredConstructors());
            RuntimeReflection.register(type.getDeclaredMethods());
            RuntimeReflection.register(type.getDeclaredFields());
        } else if (isTypeLiteral(type) || isStorageHandler(type)) {
            RuntimeReflection.register(type);
        }
    }

    private static boolean isTypeLiteral(Class<?> type) {
        return type.isAnonymousClass() && type.getGenericSuperclass() instanceof ParameterizedType;
    }

    private static boolean isStorageHandler(Class<?> type) {
        return Storage.CallHandler.class.isAssignableFrom(type) || Storage.TransferHandler.class.isAssignableFrom(type);
    }

    /** JGit calls {@code values()} on an enum that it reads from config, and fills its messages into public fields. */
    private static void registerJGit(Class<?> type) {
        if (type.isEnum()) {
            RuntimeReflection.register(type);
            Stream.of(type.getDeclaredMethods())
                    .filter(method -> method.getName().equals("values"))
                    .forEach(method -> RuntimeReflection.register(method));
        } else if (type.getSuperclass() == TranslationBundle.class) {
            registerConstructible(type);
            RuntimeReflection.registerAllFields(type);
            RuntimeReflection.register(type.getFields());
            // The bundle is added as a plain file, because addResourceBundle leaves these bundles out of the image.
            RuntimeResourceAccess.addResource(type.getModule(), type.getName().replace('.', '/') + ".properties");
        }
    }

    private static void registerConstructible(Class<?> type) {
        RuntimeReflection.register(type);
        RuntimeReflection.register(type.getDeclaredConstructors());
    }

    private static void registerCache(Class<?> type) {
        registerConstructible(type);
        RuntimeReflection.register(Stream.of(type.getDeclaredFields())
                .filter(field -> field.getName().equals("FACTORY"))
                .toArray(Field[]::new));
    }
}
