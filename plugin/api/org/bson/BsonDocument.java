package org.bson;

import java.util.Set;

public class BsonDocument extends BsonValue {
    public static native BsonDocument parse(String json);
    public native Set<String> keySet();
}
