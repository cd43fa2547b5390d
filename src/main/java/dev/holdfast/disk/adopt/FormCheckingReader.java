package dev.holdfast.disk.adopt;

import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.receive.ObjectForms;
import java.io.IOException;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectChecker;
import org.eclipse.jgit.lib.ObjectLoader;

/** A reader for a repository that is to be adopted. It fails on an object that cannot be parsed. Not thread-safe. */
final class FormCheckingReader extends HashingReader {
    private final ObjectChecker form = ObjectForms.parseable();

    FormCheckingReader(ObjectDirectory database) {
        super(database);
    }

    @Override
    public ObjectLoader load(AnyObjectId id) throws IOException {
        ObjectLoader object = super.load(id);
        if (object.getType() != Constants.OBJ_BLOB) {
            form.check(id, object.getType(), object.getCachedBytes(Integer.MAX_VALUE));
            form.reset();
        }
        return object;
    }
}
