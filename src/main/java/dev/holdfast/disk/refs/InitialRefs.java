package dev.holdfast.disk.refs;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.SymbolicRef;

/** Writes the refs of a replica whose directory is still being built. */
public final class InitialRefs {
    private InitialRefs() {}

    /** Blocks. Writes and syncs one reftable, with these peeled refs and a HEAD that points at the default branch. */
    public static void write(Path replica, List<Ref> refs, String defaultBranch) throws IOException {
        Ref branch = new ObjectIdRef.Unpeeled(Ref.Storage.NEW, Constants.R_HEADS + defaultBranch, null);
        List<Ref> all = new ArrayList<>(refs);
        all.add(new SymbolicRef(Constants.HEAD, branch));
        Path tables = replica.resolve(Constants.REFTABLE);
        ReftableStack.write(tables, all, bytes -> true);
        forEach(DurableFiles.list(tables), DurableFiles::sync);
        DurableFiles.sync(tables);
    }
}
