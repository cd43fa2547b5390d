package dev.holdfast.app.image;

import java.nio.file.Path;
import java.util.List;

/** A mount of a container, with the fields of the OCI runtime specification. */
record Mount(String destination, String type, String source, List<String> options) {
    static Mount writable(String destination, Path directory) {
        return new Mount(destination, "bind", directory.toString(), List.of("rbind", "rw"));
    }

    static Mount readOnly(String destination, Path directory) {
        return new Mount(destination, "bind", directory.toString(), List.of("rbind", "ro"));
    }

    /** An empty file system of this size, such as {@code size=64m}. As with Docker's, no program can be run from it. */
    static Mount temporary(String destination, String size) {
        return new Mount(destination, "tmpfs", "tmpfs", List.of("nosuid", "nodev", "noexec", "mode=1777", size));
    }
}
