package dev.holdfast.feature.authoring;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A commit that changes files. */
record FileEdit(Sha commit) implements Edit {
    @Override
    public List<Sha> inputs() {
        return List.of(commit);
    }

    @Override
    public int perTurn() {
        return 4;
    }

    @Override
    public NewTip apply(ReadContext read, RefName branch, @Nullable Sha tip) throws IOException {
        return new NewTip(read.require(commit), null);
    }
}
