package dev.holdfast.disk.refs;

import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.model.RefName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;

/** Finds the object that an annotated tag finally points at. Results are cached, so a chain of tags is read once. Not thread-safe. */
public final class TagPeeler {
    private final Map<ObjectId, ObjectId> peeled = new HashMap<>();
    private final ObjectReader reader;

    public TagPeeler(ObjectReader reader) {
        this.reader = reader;
    }

    /** Builds the peeled ref to store. Branches and pins always point at commits, so their objects are not read. */
    public Ref ref(RefName name, ObjectId value) throws IOException {
        ObjectId target = name.branch() || name.reserved() ? value : peel(value);
        return target.equals(value)
                ? new ObjectIdRef.PeeledNonTag(Ref.Storage.PACKED, name.value(), value)
                : new ObjectIdRef.PeeledTag(Ref.Storage.PACKED, name.value(), value, target);
    }

    private ObjectId peel(ObjectId start) throws IOException {
        List<ObjectId> chain = new ArrayList<>(List.of(start));
        ObjectId last = start;
        while (!peeled.containsKey(last)) {
            ObjectLoader object = reader.open(last);
            if (object.getType() != Constants.OBJ_TAG) {
                break;
            }
            byte[] tag = object.getCachedBytes(Integer.MAX_VALUE);
            ObjectLinks.visit(Constants.OBJ_TAG, tag, (id, type) -> chain.add(id.toObjectId()));
            last = chain.get(chain.size() - 1);
        }
        ObjectId target = peeled.getOrDefault(last, last);
        chain.forEach(link -> peeled.put(link, target));
        return target;
    }
}
