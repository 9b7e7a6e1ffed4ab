package standin;

import java.util.Map;
import org.bson.BsonDocument;

/** Reads and writes inside a player's components, which are kept as text. A path is keys with dots between them. */
public final class Json {
    private Json() {}

    /** Null if there is nothing at the path. */
    public static String get(Map<String, String> object, String path) {
        String[] keys = path.split("\\.", 2);
        String value = object.get(keys[0]);
        return value == null || keys.length == 1 ? value : get(BsonDocument.parse(value).members, keys[1]);
    }

    /** Null removes what is there. */
    public static void set(Map<String, String> object, String path, String value) {
        String[] keys = path.split("\\.", 2);
        if (keys.length == 2) {
            BsonDocument inner = BsonDocument.parse(object.getOrDefault(keys[0], "{}"));
            set(inner.members, keys[1], value);
            object.put(keys[0], inner.toString());
        } else if (value == null) {
            object.remove(path);
        } else {
            object.put(path, value);
        }
    }
}
