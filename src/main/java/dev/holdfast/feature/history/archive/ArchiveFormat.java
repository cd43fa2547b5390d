package dev.holdfast.feature.history.archive;

import dev.holdfast.platform.errors.Input;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of archive. A request names one by its file extension. */
public enum ArchiveFormat {
    TAR_GZ("tar.gz", "application/gzip"),
    ZIP("zip", "application/zip");

    final String extension;
    final String mediaType;

    ArchiveFormat(String extension, String mediaType) {
        this.extension = extension;
        this.mediaType = mediaType;
    }

    static ArchiveFormat parse(@Nullable String given) {
        return Stream.of(values())
                .filter(format -> given == null ? format == TAR_GZ : format.extension.equalsIgnoreCase(given))
                .findFirst()
                .orElseThrow(() -> Input.invalid("format", "must be tar.gz or zip"));
    }
}
