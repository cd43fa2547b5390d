package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadRequest;
import jakarta.ws.rs.QueryParam;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.jspecify.annotations.Nullable;

/** The parameters that leave things out of any kind of diff, taken as a {@code @BeanParam}. */
public class DiffOptions {
    /** Declared for the OpenAPI document. {@link ReadRequest#path} has the exact bytes. */
    @QueryParam("path")
    @Parameter(description = "Only this file or directory. A renamed file is shown if its old or its new path matches.")
    @Nullable
    String path;

    @QueryParam("ignore_whitespace")
    @Parameter(description = "Compares lines without their white space, as `git diff -w` does.")
    @Nullable
    Boolean ignoreWhitespace;

    public boolean ignoresWhitespace() {
        return Boolean.TRUE.equals(ignoreWhitespace);
    }
}
